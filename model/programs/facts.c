/* The JSON of a program's facts:
 *
 *     {"version": 2, "varied_source": "...", "rare_variations": 128, "kernels": [
 *         {"name": "scale", "macros": ["FP_FAST_FMAF"], "indirect": {}, "parameters": [
 *             {"read": true},
 *             {"written": true, "shape": ["float"], "sources": [0], "freedoms": ["rounding"]}]}]}
 *
 * A member that is false or empty is left out. Texts have C's escapes, since a source need not be
 * UTF-8. "varied_module" and "product" are in Base64. */
#include "model/programs/facts.h"

#include <jansson.h>

enum {
    FACTS_VERSION = 3
};

/* The other freedoms are no facts about a kernel. */
static const struct {
    enum cltape_freedom freedom;
    const char *name;
} freedom_names[] = {
    {CLTAPE_FREE_ROUNDING, "rounding"},
    {CLTAPE_FREE_PRECISION, "precision"},
    {CLTAPE_FREE_ORDER, "order"},
    {CLTAPE_FREE_GROUP_SIZE, "group_size"},
    {CLTAPE_FREE_SUB_GROUP_SIZE, "sub_group_size"},
    {CLTAPE_FREE_ADDRESS, "address"},
};

static void destroy_kernel(void *data)
{
    struct cltape_kernel_facts *kernel = data;
    g_array_unref(kernel->parameters);
    g_strfreev(kernel->macros);
    g_free(kernel);
}

struct cltape_program_facts *cltape_facts_create(void)
{
    struct cltape_program_facts *facts = g_new0(struct cltape_program_facts, 1);
    facts->kernels = g_ptr_array_new_with_free_func(destroy_kernel);
    return facts;
}

struct cltape_kernel_facts *cltape_facts_add_kernel(struct cltape_program_facts *facts,
                                                    const char *name, unsigned parameter_count)
{
    struct cltape_kernel_facts *kernel = g_new0(struct cltape_kernel_facts, 1);
    kernel->name = g_intern_string(name);
    kernel->parameters = g_array_new(false, true, sizeof(struct cltape_parameter_facts));
    g_array_set_size(kernel->parameters, parameter_count);
    g_ptr_array_add(facts->kernels, kernel);
    return kernel;
}

void cltape_facts_destroy(struct cltape_program_facts *facts)
{
    if (!facts)
        return;
    g_ptr_array_unref(facts->kernels);
    g_free(facts->varied_source);
    g_bytes_unref(facts->varied_module);
    g_bytes_unref(facts->product);
    g_free(facts->why_not_varied);
    g_free(facts);
}

unsigned cltape_facts_freedoms(const struct cltape_kernel_facts *kernel)
{
    unsigned freedoms = kernel ? kernel->indirect.freedoms : 0;
    for (guint i = 0; kernel && i < kernel->parameters->len; i++)
        freedoms |= g_array_index(kernel->parameters, struct cltape_parameter_facts, i).freedoms;
    return freedoms;
}

const struct cltape_kernel_facts *cltape_facts_find(const struct cltape_program_facts *facts,
                                                    const char *kernel)
{
    for (guint i = 0; facts && i < facts->kernels->len; i++) {
        const struct cltape_kernel_facts *found = facts->kernels->pdata[i];
        if (g_strcmp0(found->name, kernel) == 0)
            return found;
    }
    return NULL;
}

static json_t *format_text(const char *text)
{
    g_autofree char *escaped = text ? g_strescape(text, "\n\t\"") : NULL;
    return json_string(escaped);
}

static json_t *format_bytes(GBytes *bytes)
{
    g_autofree char *text =
        bytes ? g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
    return json_string(text);
}

/* Appends to an array, which is NULL while it is empty. */
static void append(json_t **array, json_t *item)
{
    if (!*array)
        *array = json_array();
    json_array_append_new(*array, item);
}

static json_t *format_flag(bool flag)
{
    return flag ? json_true() : NULL;
}

static json_t *format_sources(uint64_t sources)
{
    json_t *numbers = NULL;
    for (int i = 0; i <= CLTAPE_LAST_PARAMETER_BIT; i++)
        if (sources >> i & 1)
            append(&numbers, json_integer(i));
    return numbers;
}

static json_t *format_parameter(const struct cltape_parameter_facts *parameter)
{
    json_t *shape = NULL, *freedoms = NULL;
    for (const char *element = parameter->shape; element && *element; element++)
        append(&shape, json_string(cltape_elements[(size_t)*element].name));
    for (size_t i = 0; i < G_N_ELEMENTS(freedom_names); i++)
        if (parameter->freedoms & freedom_names[i].freedom)
            append(&freedoms, json_string(freedom_names[i].name));
    return json_pack("{so* so* so* so* so* so*}", "read", format_flag(parameter->is_read),
                     "written", format_flag(parameter->is_written), "shape", shape, "copied",
                     format_sources(parameter->copied), "sources",
                     format_sources(parameter->sources), "freedoms", freedoms);
}

static json_t *format_kernel(const struct cltape_kernel_facts *kernel)
{
    json_t *parameters = NULL, *macros = NULL;
    for (guint i = 0; i < kernel->parameters->len; i++)
        append(&parameters, format_parameter(&g_array_index(kernel->parameters,
                                                            struct cltape_parameter_facts, i)));
    for (char **macro = kernel->macros; macro && *macro; macro++)
        append(&macros, format_text(*macro));
    return json_pack("{so so* so so*}", "name", format_text(kernel->name), "parameters", parameters,
                     "indirect", format_parameter(&kernel->indirect), "macros", macros);
}

char *cltape_facts_format(const struct cltape_program_facts *facts)
{
    json_t *kernels = NULL;
    for (guint i = 0; i < facts->kernels->len; i++)
        append(&kernels, format_kernel(facts->kernels->pdata[i]));
    json_auto_t *root = json_pack(
        "{si so* so* so* so* so* so*}", "version", FACTS_VERSION, "kernels", kernels,
        "varied_source", format_text(facts->varied_source), "varied_module",
        format_bytes(facts->varied_module), "why_not_varied", format_text(facts->why_not_varied),
        "rare_variations", facts->rare_variations ? json_integer(facts->rare_variations) : NULL,
        "product", format_bytes(facts->product));
    return json_dumps(root, JSON_COMPACT);
}

static char *parse_text(const char *text)
{
    return text ? g_strcompress(text) : NULL;
}

static GBytes *parse_bytes(const char *text)
{
    size_t size;
    guchar *bytes = text ? g_base64_decode(text, &size) : NULL;
    return bytes ? g_bytes_new_take(bytes, size) : NULL;
}

static bool is_list(const json_t *value)
{
    return !value || json_is_array(value);
}

static bool parse_shape(const json_t *names, const char **shape)
{
    size_t count = json_array_size(names);
    if (!count || count > CLTAPE_LONGEST_SHAPE)
        return !names;
    g_autofree char *elements = g_malloc0(count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name)
            return false;
        elements[i] = (char)cltape_element_named(name);
    }
    *shape = g_intern_string(elements);
    return true;
}

static bool parse_sources(const json_t *numbers, uint64_t *sources)
{
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        const json_t *number = json_array_get(numbers, i);
        uint64_t bit = (uint64_t)json_integer_value(number);
        if (!json_is_integer(number) || bit > CLTAPE_LAST_PARAMETER_BIT)
            return false;
        *sources |= UINT64_C(1) << bit;
    }
    return is_list(numbers);
}

static bool parse_freedoms(const json_t *names, unsigned *freedoms)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        size_t row = 0;
        while (g_strcmp0(freedom_names[row].name, name) != 0)
            if (++row == G_N_ELEMENTS(freedom_names))
                return false;
        *freedoms |= freedom_names[row].freedom;
    }
    return is_list(names);
}

static bool parse_parameter(json_t *object, struct cltape_parameter_facts *parameter)
{
    int is_read = false, is_written = false;
    json_t *shape = NULL, *copied = NULL, *sources = NULL, *freedoms = NULL;
    if (json_unpack(object, "{s?b s?b s?o s?o s?o s?o}", "read", &is_read, "written", &is_written,
                    "shape", &shape, "copied", &copied, "sources", &sources, "freedoms", &freedoms))
        return false;
    parameter->is_read = is_read;
    parameter->is_written = is_written;
    return (shape || !is_written) && parse_shape(shape, &parameter->shape) &&
           parse_sources(copied, &parameter->copied) &&
           parse_sources(sources, &parameter->sources) &&
           parse_freedoms(freedoms, &parameter->freedoms);
}

static bool parse_macros(const json_t *names, char ***macros)
{
    size_t count = json_array_size(names);
    *macros = count ? g_new0(char *, count + 1) : NULL;
    for (size_t i = 0; i < count; i++)
        if (!((*macros)[i] = parse_text(json_string_value(json_array_get(names, i)))))
            return false;
    return is_list(names);
}

static bool parse_kernel(json_t *object, struct cltape_program_facts *facts)
{
    const char *escaped_name;
    json_t *parameters = NULL, *indirect, *macros = NULL;
    if (json_unpack(object, "{ss s?o so s?o}", "name", &escaped_name, "parameters", &parameters,
                    "indirect", &indirect, "macros", &macros))
        return false;
    g_autofree char *name = parse_text(escaped_name);
    struct cltape_kernel_facts *kernel =
        cltape_facts_add_kernel(facts, name, (unsigned)json_array_size(parameters));
    for (guint i = 0; i < kernel->parameters->len; i++)
        if (!parse_parameter(json_array_get(parameters, i),
                             &g_array_index(kernel->parameters, struct cltape_parameter_facts, i)))
            return false;
    return is_list(parameters) && parse_parameter(indirect, &kernel->indirect) &&
           parse_macros(macros, &kernel->macros);
}

static bool parse_program(json_t *root, struct cltape_program_facts *facts)
{
    json_t *kernels = NULL;
    const char *varied_source = NULL, *varied_module = NULL, *why_not_varied = NULL;
    const char *product = NULL;
    int rare_variations = 0;
    if (json_unpack(root, "{s?o s?s s?s s?s s?i s?s}", "kernels", &kernels, "varied_source",
                    &varied_source, "varied_module", &varied_module, "why_not_varied",
                    &why_not_varied, "rare_variations", &rare_variations, "product", &product))
        return false;
    facts->rare_variations = (unsigned)rare_variations;
    facts->varied_source = parse_text(varied_source);
    facts->varied_module = parse_bytes(varied_module);
    facts->product = parse_bytes(product);
    facts->why_not_varied = parse_text(why_not_varied);
    for (size_t i = 0; i < json_array_size(kernels); i++)
        if (!parse_kernel(json_array_get(kernels, i), facts))
            return false;
    return is_list(kernels);
}

struct cltape_program_facts *cltape_facts_parse(const char *json, size_t size,
                                                struct cltape_error *error)
{
    json_auto_t *root = json_loadb(json, size, 0, NULL);
    const json_t *version = json_object_get(root, "version");
    if (json_is_integer(version) && json_integer_value(version) != FACTS_VERSION) {
        cltape_error_set(error, "the facts about its kernels come from another release of cltape");
        return NULL;
    }
    struct cltape_program_facts *facts = cltape_facts_create();
    if (json_is_integer(version) && parse_program(root, facts))
        return facts;
    cltape_facts_destroy(facts);
    cltape_error_set(error, "the facts about its kernels are damaged");
    return NULL;
}

static void archive_parameter(struct cltape_archive *archive, void *member)
{
    struct cltape_parameter_facts *parameter = member;
    cltape_archive_name(archive, &parameter->shape);
}

static void archive_kernel(struct cltape_archive *archive, void *member)
{
    struct cltape_kernel_facts *kernel = cltape_archive_object(archive, member, sizeof *kernel);
    cltape_archive_name(archive, &kernel->name);
    cltape_archive_array(archive, &kernel->parameters, archive_parameter);
    archive_parameter(archive, &kernel->indirect);
    cltape_archive_strv(archive, &kernel->macros);
}

void cltape_facts_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_program_facts *facts = cltape_archive_object(archive, member, sizeof *facts);
    if (!facts)
        return;
    cltape_archive_pointers(archive, &facts->kernels, archive_kernel);
    cltape_archive_text(archive, &facts->varied_source);
    cltape_archive_gbytes(archive, &facts->varied_module);
    cltape_archive_gbytes(archive, &facts->product);
    cltape_archive_text(archive, &facts->why_not_varied);
}
