#include "analysis/export/signatures.h"

#include "format/api/vocabulary.h"

#include <glib.h>

#define TYPE_TEXT(index, type, ...) G_STRINGIFY(type)
#define TYPE_TEXT_NONE "void"

static const struct signature {
    const char *result, *parameters[CLTAPE_MAX_PARAMETERS];
} signatures[CLTAPE_FUNCTION_COUNT] = {
#define CLTAPE_ENTRY(identifier, name, result, ...) \
    {G_STRINGIFY(CLTAPE_RESULT_TYPE(result)), {CLTAPE_EACH(TYPE_TEXT, __VA_ARGS__)}},
#include "format/api/table.def"
#undef CLTAPE_ENTRY
};

/* Only with the types of cl.h. */
static char *make_plain(GString *text)
{
    static const char *const handles[] = {"cl_command_buffer_khr", "cl_mutable_command_khr",
                                          "cl_semaphore_khr"};
    for (size_t i = 0; i < G_N_ELEMENTS(handles); i++) {
        g_autofree char *pointer = g_strconcat("struct _", handles[i], " *", NULL),
                        *constant = g_strconcat("const ", pointer, NULL);
        g_string_replace(text, handles[i], pointer, 0);
        g_string_replace(text, constant, pointer, 0);
    }
    g_string_replace(text, "cl_device_partition_property_ext", "cl_ulong", 0);
    return g_string_free(text, false);
}

char *cltape_signature_of_extension(const struct cltape_function *function)
{
    bool has_suffix =
        g_str_has_suffix(function->name, "KHR") || g_str_has_suffix(function->name, "EXT");
    if (function->id < CLTAPE_ID_clGetKernelSuggestedLocalWorkSize && !has_suffix)
        return NULL;
    const struct signature *signature = &signatures[function->id];
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s (CL_API_CALL *%s)(", signature->result, function->name);
    for (size_t i = 0; i < function->parameter_count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", signature->parameters[i]);
    return make_plain(g_string_append_c(text, ')'));
}

char *cltape_signature_item_type(const struct cltape_function *function,
                                 const struct cltape_parameter *parameter)
{
    const char *pointer = signatures[function->id].parameters[parameter - function->parameters];
    GString *text = g_string_new_len(pointer, (gssize)strlen(pointer) - 1);
    if (!strchr(text->str, '*'))
        g_string_replace(text, "const ", "", 1);
    return g_strchomp(make_plain(text));
}
