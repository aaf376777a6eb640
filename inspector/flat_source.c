#include "inspector/flat_source.h"

#include "inspector/ir/inlining.h"
#include "inspector/variation/syntax.h"
#include "inspector/variation/variation.h"
#include "model/programs/tokens.h"

/* A directive, a function, or anything else at file scope up to its semicolon. */
struct declaration {
    guint first, end; /* its tokens */
    bool is_needed;
};

struct flat_text {
    const char *text;
    GArray *tokens, *declarations;
    GHashTable *declarers; /* a GPtrArray of declarations by each interned name */
};

/* The header's as_float and the like would become a built-in that only clang has. */
static void keep_reinterpretations(GString *prelude)
{
    static const char *const types[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                        "long", "ulong", "half",  "float",  "double"};
    static const char *const lanes[] = {"", "2", "3", "4", "8", "16"};
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++)
        for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++)
            g_string_append_printf(prelude, "#undef as_%s%s\n", types[type], lanes[i]);
}

/* The preprocessor leaves the macros in a pragma for a loop as they are. */
static char *preprocess(struct cltape_source *source, const char *macros,
                        const char *const *arguments, struct cltape_error *error)
{
    g_autoptr(GString) prelude = g_string_new(macros);
    g_autofree char *drivers_macros = cltape_variation_prelude(arguments);
    keep_reinterpretations(prelude);
    g_string_append(prelude, drivers_macros);
    g_autofree char *text = cltape_source_preprocess(source, prelude->str, error);
    g_autoptr(GRegex) pragma = g_regex_new("^[ \t]*#pragma +(cltape|unroll\\b.*[A-Za-z_]).*$",
                                           G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return text ? g_regex_replace_literal(pragma, cltape_variation_skip_header(text), -1, 0, "", 0,
                                          NULL)
                : NULL;
}

static guint end_of_declaration(const GArray *tokens, guint first)
{
    bool is_function = false, is_variable = false;
    int depth = 0;
    for (guint i = first; i < tokens->len; i++) {
        struct cltape_source_token token = CLTAPE_TOKEN(tokens, i);
        is_variable |= !depth && *token.text == '=';
        if (!depth && *token.text == '{' && i > first)
            is_function = !is_variable && *CLTAPE_TOKEN(tokens, i - 1).text == ')' &&
                          !cltape_token_is(CLTAPE_TOKEN(tokens, first), "typedef");
        depth += cltape_token_nesting(token);
        if (!depth && (*token.text == ';' || (*token.text == '}' && is_function) ||
                       (*token.text == '#' && i == first)))
            return i + 1;
    }
    return tokens->len;
}

static struct flat_text split(const char *text)
{
    struct flat_text flat = {
        text, cltape_tokens_split(text), g_array_new(false, false, sizeof(struct declaration)),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    for (struct declaration next = {0}; (next.first = next.end) < flat.tokens->len;) {
        next.end = end_of_declaration(flat.tokens, next.first);
        g_array_append_val(flat.declarations, next);
    }
    return flat;
}

static void release(struct flat_text *flat)
{
    g_array_unref(flat->tokens);
    g_array_unref(flat->declarations);
    g_hash_table_unref(flat->declarers);
}

static struct declaration *declaration_at(const struct flat_text *flat, guint index)
{
    return &g_array_index(flat->declarations, struct declaration, index);
}

static void append(GString *out, const struct flat_text *flat, const struct declaration *part)
{
    const char *start = CLTAPE_TOKEN(flat->tokens, part->first).text;
    struct cltape_source_token last = CLTAPE_TOKEN(flat->tokens, part->end - 1);
    g_string_append_len(out, start, last.text + last.size - start);
    g_string_append(out, *last.text == '#' ? "" : *last.text == '}' ? "\n\n" : "\n");
}

/* The units of a link often include the same headers, whose declarations may come only once. */
static void append_unit(GString *out, const char *text, GHashTable *known)
{
    struct flat_text flat = split(text);
    for (guint i = 0; i < flat.declarations->len; i++) {
        const struct declaration *part = declaration_at(&flat, i);
        char *key = cltape_tokens_join(flat.tokens, part->first, part->end);
        bool is_directive = *key == '#';
        if (g_hash_table_add(known, key) || is_directive)
            append(out, &flat, part);
    }
    release(&flat);
}

static struct declaration *find_declaration(const struct flat_text *flat, unsigned offset)
{
    guint low = 0, high = flat->declarations->len;
    while (high - low > 1) {
        guint middle = (low + high) / 2;
        bool is_later = CLTAPE_TOKEN(flat->tokens, declaration_at(flat, middle)->first).text >
                        flat->text + offset;
        *(is_later ? &high : &low) = middle;
    }
    return declaration_at(flat, low);
}

static enum CXChildVisitResult add_declarer(CXCursor cursor, CXCursor parent, CXClientData data)
{
    const struct flat_text *flat = data;
    bool is_type = cursor.kind == CXCursor_EnumDecl || cursor.kind == CXCursor_StructDecl ||
                   cursor.kind == CXCursor_UnionDecl;
    bool is_member = parent.kind != CXCursor_TranslationUnit;
    if (!clang_Location_isFromMainFile(clang_getCursorLocation(cursor)) ||
        (is_member && !is_type && cursor.kind != CXCursor_EnumConstantDecl))
        return CXChildVisit_Continue;
    const char *name = cltape_cursor_name(cursor);
    if (!g_hash_table_contains(flat->declarers, name))
        g_hash_table_insert(flat->declarers, (void *)name, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(flat->declarers, name),
                    find_declaration(flat, cltape_cursor_offset(cursor)));
    return is_type ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

/* Any word with a declared name counts as a use, since libclang does not show those of samplers.
 * `names` is used up. */
static void mark_needed(const struct flat_text *flat, GPtrArray *names)
{
    while (names->len) {
        g_autofree char *name = g_ptr_array_steal_index(names, names->len - 1);
        const GPtrArray *parts = g_hash_table_lookup(flat->declarers, g_intern_string(name));
        for (guint i = 0; parts && i < parts->len; i++) {
            struct declaration *part = parts->pdata[i];
            for (guint at = part->first; !part->is_needed && at < part->end; at++)
                g_ptr_array_add(names, g_strndup(CLTAPE_TOKEN(flat->tokens, at).text,
                                                 CLTAPE_TOKEN(flat->tokens, at).size));
            part->is_needed = true;
        }
    }
}

/* All stays if no kernel is launched, or if libclang finds fault with the text. */
static char *drop_unneeded(const char *text, const char *const *arguments,
                           const struct cltape_value *kernels)
{
    g_autofree char *fault = NULL;
    struct cltape_syntax *syntax = cltape_value_length(kernels) && *text
                                       ? cltape_syntax_parse(text, arguments, 0, &fault)
                                       : NULL;
    if (!syntax)
        return g_strdup(text);
    struct flat_text flat = split(text);
    clang_visitChildren(clang_getTranslationUnitCursor(syntax->unit), add_declarer, &flat);
    cltape_syntax_destroy(syntax);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < kernels->count; i++)
        g_ptr_array_add(names, g_strdup(cltape_value_text(&kernels->items[i])));
    mark_needed(&flat, names);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < flat.declarations->len; i++) {
        const struct declaration *part = declaration_at(&flat, i);
        if (part->is_needed || *CLTAPE_TOKEN(flat.tokens, part->first).text == '#')
            append(out, &flat, part);
    }
    release(&flat);
    return g_string_free(out, false);
}

static GBytes *encode(const char *text, const GPtrArray *arguments, LLVMModuleRef module)
{
    const char *recursive = NULL;
    CLTAPE_FOR_EACH_FUNCTION (function, module)
        if (!recursive && !LLVMIsDeclaration(function))
            recursive = cltape_ir_find_recursive(function);
    g_autofree struct cltape_value *words = g_new(struct cltape_value, arguments->len);
    for (guint i = 0; i + 1 < arguments->len; i++)
        words[i] = cltape_text(arguments->pdata[i]);
    struct cltape_value fields[] = {
        [CLTAPE_FLAT_TEXT] = cltape_text(text),
        [CLTAPE_FLAT_ARGUMENTS] = cltape_list_of(words, arguments->len - 1),
        [CLTAPE_FLAT_RECURSIVE] = recursive ? cltape_text(recursive) : cltape_null,
    };
    struct cltape_value product = cltape_list_of(fields, G_N_ELEMENTS(fields));
    return cltape_request_encode(&product);
}

GBytes *cltape_flat_source_make(const struct cltape_tools *tools,
                                const struct cltape_value *request, const char *prelude,
                                struct cltape_error *error)
{
    g_autoptr(cltape_linked_program) program = cltape_linked_program_create(tools, request, error);
    /* Compiling settles the dialect. */
    g_autoptr(LLVMOpaqueModule) module =
        program ? cltape_linked_program_compile(program, prelude, error) : NULL;
    if (!module)
        return NULL;
    g_autoptr(GString) joined = g_string_new(NULL);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) arguments = NULL;
    for (guint i = 0; i < program->sources->len; i++) {
        struct cltape_source *source = program->sources->pdata[i];
        if (!source) {
            cltape_error_set(error, "a part of it is SPIR-V");
            return NULL;
        }
        g_clear_pointer(&arguments, g_ptr_array_unref);
        arguments = cltape_source_parser_arguments(source);
        g_autofree char *text = preprocess(source, prelude, (const void *)arguments->pdata, error);
        if (!text)
            return NULL;
        append_unit(joined, text, known);
    }
    if (!arguments) {
        cltape_error_set(error, "it has no source");
        return NULL;
    }
    g_autofree char *text = drop_unneeded(joined->str, (const void *)arguments->pdata,
                                          CLTAPE_PART(request, INSPECT_KERNELS));
    return encode(text, arguments, module);
}
