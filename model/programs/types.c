#include "model/programs/code.h"

#include "format/call/scalars.h"

#include <string.h>

enum {
    DEEPEST = 8,
    LARGEST = 4096, /* elements in a shape */
};

#define QUALIFIERS \
    "\\b(const|volatile|signed|(__)?(restrict|global|constant|local|private|generic))\\b"
#define BODY "(\\{[^{}]*\\})"
#define DECLARATOR "\\w+\\s*(?:\\[\\s*[0-9]{1,4}\\s*\\]\\s*)?"

/* A type as it lies in memory; a NULL shape if it is not known. */
struct laid_out_type {
    const char *shape;
    size_t alignment;
};

struct type_search {
    struct cltape_recorded_program *program;
    int depth;
};

static struct laid_out_type resolve(struct type_search search, const char *type);

static void rewrite(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autofree char *before = *text;
    *text = g_regex_replace(regex, before, -1, 0, replacement, 0, NULL);
}

/* Returns a type's name without qualifiers, and with one spelling for each type. Free it. */
static char *normalise(const char *type)
{
    char *name = g_strdup(type);
    rewrite(&name, QUALIFIERS, " ");
    rewrite(&name, "\\b(short|long)\\s+int\\b", "\\1");
    rewrite(&name, "\\bunsigned\\s+(char|short|int|long)\\b", "u\\1");
    rewrite(&name, "\\bunsigned\\b", "uint");
    rewrite(&name, "\\s+", " ");
    return g_strstrip(name);
}

static void pad(GString *shape, size_t alignment)
{
    for (size_t size = cltape_shape_size(shape->str); size % MAX(alignment, 1); size++)
        g_string_append_c(shape, CLTAPE_PADDING);
}

static struct laid_out_type lay_out_vector(const char *name, const struct cltape_scalar_type *type)
{
    g_autofree char *scalar = g_strndup(name, strcspn(name, "0123456789"));
    g_autoptr(GString) shape = g_string_new(NULL);
    for (size_t lane = g_str_has_suffix(name, "3") ? 1 : 0; lane < type->lanes; lane++)
        g_string_append_c(shape, (char)cltape_element_named(scalar));
    pad(shape, type->width * type->lanes);
    return (struct laid_out_type){g_intern_string(shape->str), type->width * type->lanes};
}

/* Appends the members of one declaration. Returns their alignment, or 0 unless the declaration is a
 * plain one. */
static size_t add_members(struct type_search search, const char *declaration, GString *shape)
{
    g_auto(GStrv) parts = g_regex_split_simple("^([\\w\\s]+?(?:\\*(?!.*,)|\\s))\\s*(" DECLARATOR
                                               "(?:,\\s*" DECLARATOR ")*)$",
                                               declaration, G_REGEX_RAW | G_REGEX_DOTALL, 0);
    if (g_strv_length(parts) < 3)
        return 0;
    struct laid_out_type member = resolve(search, strchr(parts[1], '*') ? "ulong" : parts[1]);
    g_auto(GStrv) declarators = g_strsplit(parts[2], ",", -1);
    for (char **declarator = declarators; member.shape && *declarator; declarator++) {
        const char *bracket = strchr(*declarator, '[');
        pad(shape, member.alignment);
        for (uint64_t count = bracket ? g_ascii_strtoull(bracket + 1, NULL, 10) : 1;
             count && shape->len <= LARGEST; count--)
            g_string_append(shape, member.shape);
    }
    return member.shape && shape->len <= LARGEST ? member.alignment : 0;
}

static struct laid_out_type lay_out_structure(struct type_search search, const char *body)
{
    g_autofree char *inside = g_strndup(body + 1, strlen(body) - 2);
    g_auto(GStrv) declarations = g_strsplit(inside, ";", -1);
    g_autoptr(GString) shape = g_string_new(NULL);
    size_t alignment = 1;
    for (char **declaration = declarations; *declaration; declaration++) {
        size_t own = *g_strstrip(*declaration) ? add_members(search, *declaration, shape) : 1;
        if (!own)
            return (struct laid_out_type){0};
        alignment = MAX(alignment, own);
    }
    pad(shape, alignment);
    bool is_plain = shape->len && !cltape_code_contains(search.program, "#\\s*pragma\\s+pack");
    return (struct laid_out_type){is_plain ? g_intern_string(shape->str) : NULL, alignment};
}

static GPtrArray *definitions_of(struct cltape_recorded_program *program, const char *name)
{
    g_autofree char *option = g_strdup_printf("%s=(\\w+)$", name);
    char *given = cltape_code_find_definition(program, option);
    if (given) {
        GPtrArray *one = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(one, given);
        return one;
    }
    g_autofree char *pattern =
        g_str_has_prefix(name, "struct ")
            ? g_strdup_printf("\\bstruct\\s+%s\\s*" BODY "\\s*\\w*\\s*;", strchr(name, ' ') + 1)
            : g_strdup_printf(
                  "(?|#\\s*define\\s+%s[ \\t]+(.+)|\\btypedef\\s+(?|struct\\b\\s*\\w*\\s*" BODY
                  "|([^;{}]+?)\\b)\\s*\\b%s\\s*;)",
                  name, name);
    return cltape_code_find_all(program, pattern);
}

/* There is no telling which of two different definitions was compiled. */
static struct laid_out_type resolve(struct type_search search, const char *type)
{
    g_autofree char *name = normalise(type);
    struct cltape_scalar_type scalar;
    if (cltape_scalar_type_find(name, &scalar))
        return lay_out_vector(name, &scalar);
    struct laid_out_type agreed = {0};
    if (!search.program || ++search.depth > DEEPEST ||
        !g_regex_match_simple("^(struct )?\\w+$", name, G_REGEX_RAW, 0))
        return agreed;
    g_autoptr(GPtrArray) definitions = definitions_of(search.program, name);
    for (guint i = 0; i < definitions->len; i++) {
        const char *text = definitions->pdata[i];
        struct laid_out_type one = *text == '{' && g_str_has_suffix(text, "}")
                                       ? lay_out_structure(search, text)
                                       : resolve(search, text);
        if (!one.shape || (i && one.shape != agreed.shape))
            return (struct laid_out_type){0};
        agreed = one;
    }
    return agreed;
}

static const char *pointee_of(struct cltape_recorded_program *program, const char *parameter)
{
    g_autofree char *before = g_strndup(parameter, strcspn(parameter, "*"));
    g_autofree char *type = normalise(before);
    /* Macros that stand for qualifiers may come before it. */
    rewrite(&type, "^.*?((?:struct )?\\w+)$", "\\1");
    if (strchr(parameter, '*') != strrchr(parameter, '*'))
        return cltape_shape_of(CLTAPE_ULONG);
    const char *shape =
        strchr(parameter, '*') ? resolve((struct type_search){program, 0}, type).shape : NULL;

    /* Libraries pass any data as bytes, and cast the pointer. */
    bool is_bytes = shape == cltape_shape_of(CLTAPE_UCHAR) || shape == cltape_shape_of(CLTAPE_CHAR);
    if (shape && !(is_bytes && cltape_code_contains(
                                   program, "\\([\\w\\s]*\\b(__)?global\\b[\\w\\s]*\\*\\s*\\)")))
        return shape;
    return cltape_shape_of(cltape_code_may_mention(program, "float|double|half") ? CLTAPE_UNTYPED
                                                                                 : CLTAPE_UCHAR);
}

const char *cltape_shape_find(struct cltape_recorded_program *program, const char *parameter)
{
    if (!program)
        return pointee_of(NULL, parameter ? parameter : "");
    if (!program->shapes)
        program->shapes = g_hash_table_new(NULL, NULL);
    const char *shape = g_hash_table_lookup(program->shapes, parameter);
    if (!shape) {
        shape = pointee_of(program, parameter ? parameter : "");
        g_hash_table_insert(program->shapes, (void *)parameter, (void *)shape);
    }
    return shape;
}

static unsigned find_casts(struct cltape_recorded_program *program, const char *declaration)
{
    g_autofree char *name = g_strdup(declaration);
    rewrite(&name, "^.*?(\\w*)\\s*$", "\\1");
    g_autofree char *pattern =
        g_strdup_printf("\\(([\\w\\s]++)\\*[\\w\\s]*+\\)[\\s(&]*+%s\\b", name);
    g_autoptr(GPtrArray) types = cltape_code_find_all(program, pattern);
    unsigned elements = 0;
    for (guint i = 0; *name && i < types->len; i++) {
        g_autofree char *pointer = g_strconcat(types->pdata[i], "*", NULL);
        elements |= cltape_shape_elements(cltape_shape_find(program, g_intern_string(pointer)));
    }
    return elements;
}

unsigned cltape_shape_casts(struct cltape_recorded_program *program, const char *kernel,
                            size_t index)
{
    const char *list = cltape_code_parameters(program, kernel);
    g_auto(GStrv) declarations = g_strsplit(list ? list : "", ",", -1);
    if (index >= g_strv_length(declarations))
        return 0;
    if (!program->casts)
        program->casts = g_hash_table_new(NULL, NULL);
    void *key = (void *)g_intern_string(declarations[index]);
    if (!g_hash_table_contains(program->casts, key))
        g_hash_table_insert(program->casts, key, cltape_pointer(find_casts(program, key)));
    return (unsigned)(uintptr_t)g_hash_table_lookup(program->casts, key);
}
