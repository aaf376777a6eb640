#include "tests/harness/document.h"

#include "tests/harness/fixture.h"

#include <stdlib.h>

static void release_document(void *document)
{
    json_decref(document);
}

json_t *json_of(const struct run *finished)
{
    json_error_t error;
    json_t *document = json_loads(finished->out, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
    cr_assert_not_null(document, "not JSON (%s): %s", error.text, run_describe(finished));
    return fixture_own(document, release_document);
}

const char *json_as_text(const json_t *value)
{
    return fixture_own(json_dumps(value, JSON_ENCODE_ANY), free);
}

json_t *value_at(json_t *document, const char *path)
{
    char **steps = fixture_own(g_strsplit(path, ".", 0), (GDestroyNotify)g_strfreev);
    json_t *value = document;
    for (char **step = steps; *step; step++)
        value = json_is_array(value) ? json_array_get(value, strtoul(*step, NULL, 10))
                                     : json_object_get(value, *step);
    cr_assert_not_null(value, "no \"%s\" in %s", path, json_as_text(document));
    return value;
}

static json_t *typed_value_at(json_t *document, const char *path, json_type type)
{
    json_t *value = value_at(document, path);
    json_type actual = json_is_boolean(value) ? JSON_TRUE : json_typeof(value);
    cr_assert_eq(actual, type, "\"%s\" has the wrong type in %s", path, json_as_text(document));
    return value;
}

const char *text_at(json_t *document, const char *path)
{
    return json_string_value(typed_value_at(document, path, JSON_STRING));
}

long long number_at(json_t *document, const char *path)
{
    return json_integer_value(typed_value_at(document, path, JSON_INTEGER));
}

bool flag_at(json_t *document, const char *path)
{
    return json_is_true(typed_value_at(document, path, JSON_TRUE));
}

size_t length_at(json_t *document, const char *path)
{
    return json_array_size(typed_value_at(document, path, JSON_ARRAY));
}
