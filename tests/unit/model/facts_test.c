#include "model/programs/facts.h"

#include <criterion/criterion.h>

static const char whole[] =
    "{\"version\":3,\"kernels\":[{\"name\":\"scale\",\"parameters\":[{\"read\":true},{},"
    "{\"written\":true,\"shape\":[\"float\",\"padding\"],\"copied\":[0],\"sources\":[0,63],"
    "\"freedoms\":[\"rounding\",\"sub_group_size\"]}],\"indirect\":{\"read\":true},"
    "\"macros\":[\"FP_FAST_FMAF\"]}],\"varied_source\":\"\\\"caf\\\\351\\\\\\\\n\\\"\\n\","
    "\"varied_module\":\"AwIjBwA=\"}";

static struct cltape_program_facts *parse(const char *json, struct cltape_error *error)
{
    return cltape_facts_parse(json, strlen(json), error);
}

Test(facts, survive_json_and_an_archive)
{
    struct cltape_error error;
    struct cltape_program_facts *facts = parse(whole, &error);
    cr_assert_not_null(facts, "%s", error.message);
    cr_expect_str_eq(facts->varied_source, "\"caf\351\\n\"\n");
    cr_expect_eq(g_bytes_get_size(facts->varied_module), 5);
    cr_expect_null(cltape_facts_find(facts, "other"));
    const struct cltape_parameter_facts *written = &g_array_index(
        cltape_facts_find(facts, "scale")->parameters, struct cltape_parameter_facts, 2);
    cr_expect_eq(written->shape, g_intern_string((char[]){CLTAPE_FLOAT, CLTAPE_PADDING, 0}));
    cr_expect_eq(written->sources, UINT64_C(1) << CLTAPE_LAST_PARAMETER_BIT | 1);
    cr_expect_eq(written->freedoms, CLTAPE_FREE_ROUNDING | CLTAPE_FREE_SUB_GROUP_SIZE);

    struct cltape_archive archive = cltape_archive_write(cltape_facts_archive, facts);
    cltape_facts_destroy(facts);
    static struct cltape_program_facts *volatile copy; /* it is never freed */
    copy = cltape_archive_read(cltape_facts_archive, archive.output->data, archive.output->len);
    g_autofree char *json = cltape_facts_format(copy);
    cr_expect_str_eq(json, whole);
    cltape_archive_release(&archive);
}

Test(facts, are_refused_if_damaged)
{
    static const char *const changes[][2] = {
        {"{\"version\":3,", "{"},
        {"\"name\":\"scale\",", ""},
        {"{},", "7,"},
        {"\"shape\":[\"float\",\"padding\"],", ""},
        {"[\"float\",\"padding\"]", "[]"},
        {"\"padding\"", "2"},
        {"63", "64"},
        {"63", "-1"},
        {"[0,63]", "0"},
        {"\"rounding\"", "\"ignored\""},
        {"\"FP_FAST_FMAF\"", "null"},
        {"\"varied_source\"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GString) json = g_string_new(whole);
        cr_assert_eq(g_string_replace(json, changes[i][0], changes[i][1], 1), 1);
        struct cltape_error error;
        cr_assert_null(parse(json->str, &error), "%s", json->str);
        cr_expect(strstr(error.message, "damaged"));
    }
}

Test(facts, are_refused_from_another_release)
{
    struct cltape_error error;
    cr_assert_null(parse("{\"version\":99}", &error));
    cr_expect(strstr(error.message, "another release"));
}
