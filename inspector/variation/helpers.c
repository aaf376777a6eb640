#include "inspector/variation/helpers.h"

#include "inspector/variation/accuracy.h"
#include "model/programs/facts.h"

#include <string.h>

static const char helpers_file[] = {
#include <helpers.inc>
    0};

/* The groups are the function, the type and the address space. */
#define HELPER_NAME \
    "cltape_([\\w$]+?)(?:_((?:half|float|double)\\d*|\\$T|\\$NAME)(?:_(global|local))?)?\\("

#define GENERIC_FUNCTION "$F"

struct cltape_helpers {
    bool is_relaxed, permutes_local_ids;
    GRegex *name, *placeholder;
    GHashTable *templates; /* by function */
    GHashTable *defined;   /* their interned names */
    GString *definitions;
};

struct real_format {
    const char *name, *integer;
    unsigned bits, fraction_bits;
    const char *multiplier;      /* for hashing; a product of two shorts must fit an int */
    const char *epsilon, *large; /* the second can be squared */
};

static const struct real_format formats[] = {
    {"half", "ushort", 16, 10, "0x4f1b", "(half)0x1p-10f", "(half)128"},
    {"float", "uint", 32, 23, "0x9e3779b1u", "0x1p-23f", "0x1p40f"},
    {"double", "ulong", 64, 52, "0x9e3779b97f4a7c15ul", "0x1p-52", "0x1p40"},
};

static void read_templates(struct cltape_helpers *helpers)
{
    g_autoptr(GRegex) comment = g_regex_new("/\\*.*?\\*/\n", G_REGEX_DOTALL, 0, NULL);
    g_autofree char *code = g_regex_replace_literal(comment, helpers_file, -1, 0, "", 0, NULL);
    g_auto(GStrv) paragraphs = g_strsplit(code, "\n\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(helpers->name, g_strstrip(*paragraph), 0, &match))
            g_hash_table_insert(helpers->templates, g_match_info_fetch(match, 1),
                                g_strdup(*paragraph));
    }
}

struct cltape_helpers *cltape_helpers_create(bool is_relaxed, bool permutes_local_ids)
{
    struct cltape_helpers *helpers = g_new(struct cltape_helpers, 1);
    *helpers = (struct cltape_helpers){
        .is_relaxed = is_relaxed,
        .permutes_local_ids = permutes_local_ids,
        .name = g_regex_new(HELPER_NAME, 0, 0, NULL),
        .placeholder = g_regex_new("\\$([A-Z]+)", 0, 0, NULL),
        .templates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .defined = g_hash_table_new(NULL, NULL),
        .definitions = g_string_new(NULL),
    };
    read_templates(helpers);
    return helpers;
}

void cltape_helpers_destroy(struct cltape_helpers *helpers)
{
    g_regex_unref(helpers->name);
    g_regex_unref(helpers->placeholder);
    g_hash_table_unref(helpers->templates);
    g_hash_table_unref(helpers->defined);
    g_string_free(helpers->definitions, true);
    g_free(helpers);
}

/* Gives a placeholder its text, which may have further placeholders. */
#define SET(values, name, ...) g_hash_table_insert(values, name, g_strdup_printf(__VA_ARGS__))

static void describe_type(GHashTable *values, const char *type, const char *space)
{
    const struct real_format *format = formats;
    while (!g_str_has_prefix(type, format->name))
        format++;
    const char *width = type + strlen(format->name);
    uint64_t sign = UINT64_C(1) << (format->bits - 1), smallest = UINT64_C(1)
                                                                  << format->fraction_bits;
    const char *literal = format->bits == 64 ? "ul" : "u";

    SET(values, "T", "%s", type);
    SET(values, "S", "%s", format->name);
    SET(values, "U", "%s%s", format->integer, width);
    SET(values, "SU", "%s", format->integer);
    SET(values, "I", "int%s", width);
    SET(values, "WIDE", "%s", format->bits == 16 && !*width ? "uint" : "$U"); /* not promoted */
    SET(values, "WIDTH", "%s", *width ? width : "1");
    SET(values, "SPACE", "%s", space ? space : "");
    SET(values, "NAME", "%s%s%s", type, space ? "_" : "", space ? space : "");
    SET(values, "BITS", "%u", format->bits);
    SET(values, "FRACTION", "%u", format->fraction_bits);
    SET(values, "EPSILON", "%s", format->epsilon);
    SET(values, "LARGE", "%s", format->large);
    SET(values, "MULTIPLIER", "($U)%s", format->multiplier);
    SET(values, "SIGN", "($U)%#" G_GINT64_MODIFIER "x%s", sign, literal);
    SET(values, "SMALLEST", "($U)%#" G_GINT64_MODIFIER "x%s", smallest, literal);
    SET(values, "INFINITY", "($U)%#" G_GINT64_MODIFIER "x%s", sign - smallest, literal);
}

static void describe_function(GHashTable *values, const char *function, const char *type,
                              const struct cltape_accuracy *accuracy)
{
    const char *parameters = accuracy->parameters ? accuracy->parameters : "$T a";
    g_autoptr(GString) operands = g_string_new(NULL), arguments = g_string_new(NULL);
    g_auto(GStrv) declarations = g_strsplit(parameters, ", ", -1);
    for (int i = 0; declarations[i]; i++) {
        g_string_append_printf(arguments, "%s%c", i ? ", " : "", 'a' + i);
        if (g_str_has_prefix(declarations[i], "$T"))
            g_string_append_printf(operands, "%c = cltape_operand_$T(%c, s); ", 'a' + i, 'a' + i);
    }
    SET(values, "F", "%s", function);
    SET(values, "PARAMETERS", "%s", parameters);
    SET(values, "OPERANDS", "%s", operands->str);
    SET(values, "R", accuracy->gives_scalar ? "$S" : "$T");
    SET(values, "RU", accuracy->gives_scalar ? "$SU" : "$U");
    SET(values, "EXACT", "(%s)", accuracy->exact ? accuracy->exact : "0");
    SET(values, "NONZERO", "(%s)", accuracy->nonzero ? accuracy->nonzero : "0");
    if (accuracy->value)
        SET(values, "VALUE", "%s", accuracy->value);
    else
        SET(values, "VALUE", "%s(%s)", function, arguments->str);

    /* The limits for halves are about half as large, and relaxed math loosens only floats. */
    SET(values, "ULPS", "%u", accuracy->ulps / (g_str_has_prefix(type, "half") ? 2 : 1));
    if (!g_str_has_prefix(type, "float") || !(accuracy->relaxed_ulps || accuracy->relaxed_error))
        SET(values, "RELAXED", "%s", "");
    else if (accuracy->precise)
        SET(values, "RELAXED", "r = cltape_estimate_$R(r, %s, %s);", accuracy->precise,
            g_str_has_prefix(accuracy->precise, "sqrt")
                ? "s & CLTAPE_ROUGH_SQRT ? s : s & ~CLTAPE_ESTIMATES"
                : "s");
    else
        SET(values, "RELAXED",
            "if (s & CLTAPE_PRECISION) r = cltape_shift_$R(r, cltape_ulp_$R(r) * (%s) + %s, s);",
            accuracy->relaxed_ulps ? accuracy->relaxed_ulps : "0",
            accuracy->relaxed_error ? accuracy->relaxed_error : "0");
}

static gboolean append_value(const GMatchInfo *match, GString *text, void *values)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *value =
        g_regex_replace_eval(g_match_info_get_regex(match), g_hash_table_lookup(values, name), -1,
                             0, 0, append_value, values, NULL);
    g_string_append(text, value);
    return false;
}

static char *instantiate(const struct cltape_helpers *helpers, const char *function,
                         const char *type, const char *space)
{
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    const char *template = g_hash_table_lookup(helpers->templates, function);
    struct cltape_accuracy accuracy;
    if (type)
        describe_type(values, type, space);
    if (!template && cltape_accuracy_find(function, helpers->is_relaxed, &accuracy)) {
        describe_function(values, function, type, &accuracy);
        template = g_hash_table_lookup(helpers->templates, GENERIC_FUNCTION);
    }
    /* Intel's CPU runtime miscompiles calls that pass vectors of three, unless it inlines them. */
    g_autoptr(GString) text = g_string_new(template);
    if (type && g_str_has_suffix(type, "3"))
        g_string_replace(text, "CLTAPE_SHARED", "CLTAPE_INLINE", 1);
    return g_regex_replace_eval(helpers->placeholder, text->str, -1, 0, 0, append_value, values,
                                NULL);
}

static char *fetch_group(const GMatchInfo *match, int group)
{
    char *text = g_match_info_fetch(match, group);
    if (text && !*text)
        g_clear_pointer(&text, g_free);
    return text;
}

static void use_callees(struct cltape_helpers *helpers, const char *definition)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(helpers->name, definition, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *function = fetch_group(match, 1), *type = fetch_group(match, 2),
                        *space = fetch_group(match, 3);
        cltape_helpers_use(helpers, function, type, space);
    }
}

const char *cltape_helpers_use(struct cltape_helpers *helpers, const char *function,
                               const char *type, const char *space)
{
    g_autofree char *joined = g_strjoin("_", "cltape", function, type, space, NULL);
    const char *name = g_intern_string(joined);
    if (!g_hash_table_add(helpers->defined, (void *)name))
        return name;
    g_autofree char *definition = instantiate(helpers, function, type, space);
    use_callees(helpers, definition);

    /* A program may have doubles only through literals such as 0.5, which are floats on a device
     * without doubles. */
    if (g_strcmp0(type, "double") == 0) {
        const char *for_floats = cltape_helpers_use(helpers, function, "float", space);
        g_string_append_printf(helpers->definitions,
                               "#ifdef cl_khr_fp64\n%s\n#else\n#define %s %s\n#endif\n", definition,
                               name, for_floats);
    } else {
        g_string_append_printf(helpers->definitions, "%s\n", definition);
    }
    return name;
}

static void define_flags(GString *text, bool permutes_local_ids)
{
    const struct {
        const char *name;
        unsigned bits;
    } flags[] = {
        {"ROUNDING", CLTAPE_VARY_ROUNDING},
        {"PRECISION", CLTAPE_VARY_PRECISION},
        {"ESTIMATES", CLTAPE_VARY_ESTIMATES},
        {"ROUGH_SQRT", CLTAPE_VARY_ROUGH_SQRT},
        {"CONVERSIONS", CLTAPE_VARY_CONVERSIONS},
        {"CORRECTED", CLTAPE_VARY_CORRECTED},
        {"TRUNCATED", CLTAPE_VARY_TRUNCATED},
        {"ORDER", CLTAPE_VARY_ORDER},
        {"LOCAL_ORDER", permutes_local_ids ? CLTAPE_VARY_ORDER : 0},
        {"SUBNORMALS", CLTAPE_VARY_SUBNORMALS},
        {"NON_FINITE", CLTAPE_VARY_NON_FINITE},
        {"SPECIAL", CLTAPE_VARY_SPECIAL_NUMBERS},
        {"MIRRORED", 1 << CLTAPE_VARIATION_SEED_SHIFT},
        {"UNBIASED", 2 << CLTAPE_VARIATION_SEED_SHIFT},
        {"PAIR_SHIFT", CLTAPE_VARIATION_SEED_SHIFT + 1},
        {"LINEAR", CLTAPE_SAMPLER_IS_LINEAR},
        {"NORMALISED", CLTAPE_SAMPLER_IS_NORMALISED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        g_string_append_printf(text, "#define CLTAPE_%s %#xu\n", flags[i].name, flags[i].bits);
    g_string_append(text, "#ifdef " CLTAPE_ONLY_ORDINARY_NUMBERS "\n"
                          "#undef CLTAPE_SPECIAL\n"
                          "#define CLTAPE_SPECIAL 0u\n"
                          "#endif\n");
}

char *cltape_helpers_text(const struct cltape_helpers *helpers)
{
    const char *definitions = helpers->definitions->str;
    if (!*definitions)
        return NULL;
    /* The parts of a link each have their own helpers. OpenCL C 1.1 has neither links nor static.
     */
    GString *text = g_string_new("#if __OPENCL_C_VERSION__ >= 120\n"
                                 "#define CLTAPE_INLINE static\n"
                                 "#else\n"
                                 "#define CLTAPE_INLINE\n"
                                 "#endif\n"
                                 "#define CLTAPE_SHARED CLTAPE_INLINE __attribute__((noinline))\n");
    if (strstr(definitions, "_double"))
        g_string_append(text, "#ifdef cl_khr_fp64\n"
                              "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                              "typedef double cltape_double;\n"
                              "#else\n"
                              "typedef float cltape_double;\n"
                              "#endif\n");
    if (strstr(definitions, "cltape_hash_half") || strstr(definitions, "cltape_special_half"))
        g_string_append(text, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    define_flags(text, helpers->permutes_local_ids);
    g_string_append(text, definitions);
    return g_string_free(text, false);
}

unsigned cltape_helpers_rare_variations(const char *text)
{
    return (strstr(text, "& CLTAPE_ESTIMATES") ? CLTAPE_VARY_ESTIMATES : 0) |
           (strstr(text, "& CLTAPE_ROUGH_SQRT") ? CLTAPE_VARY_ROUGH_SQRT : 0) |
           (strstr(text, "& CLTAPE_CONVERSIONS") ? CLTAPE_VARY_CONVERSIONS : 0) |
           (strstr(text, "cltape_finite_") ? CLTAPE_VARY_NON_FINITE : 0) |
           (strstr(text, "& CLTAPE_UNDEFINED") ? CLTAPE_VARY_UNDEFINED : 0);
}

uint32_t cltape_site_number(uint32_t place)
{
    return place * 0x9e3779b1U & UINT32_MAX << (CLTAPE_VARIATION_SEED_SHIFT + 2);
}

unsigned cltape_sampler_shift(unsigned index)
{
    return index < CLTAPE_VARIATION_SAMPLERS
               ? CLTAPE_VARIATION_SAMPLER_SHIFT + index * CLTAPE_SAMPLER_BITS
               : 0;
}

unsigned cltape_sampler_modes_of(unsigned initialiser)
{
    /* These are the values in clang's header. */
    const unsigned normalized_coords = 0x1, filter_linear = 0x20;
    if (!(initialiser & filter_linear))
        return 0;
    return CLTAPE_SAMPLER_IS_LINEAR |
           (initialiser & normalized_coords ? CLTAPE_SAMPLER_IS_NORMALISED : 0);
}
