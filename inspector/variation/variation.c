#include "inspector/variation/variation.h"

#include "inspector/variation/rewriter.h"

#include <string.h>

/* What the preprocessor prints before this line comes from clang's own header. */
#define PROGRAM_BEGINS "#pragma cltape program\n"

/* Limits of integers are not among these, since a program may test them with #if. */
#define DRIVERS_MACROS                                                                      \
    "^(CLK_|M_|FP_ILOGB|HUGE_VAL)|^(NULL|INFINITY|NAN|MAXFLOAT|ATOMIC_FLAG_INIT|(HALF|FLT|" \
    "DBL)_(MAX|MIN|EPSILON))$"

#define DEPENDS_ON_ORDER "^atom|pipe"
#define DEPENDS_ON_LOCAL_IDS "sub_group|^work_group_(?!barrier)"

static enum CXChildVisitResult keep_macro(CXCursor cursor, CXCursor parent, CXClientData prelude)
{
    (void)parent;
    const char *name = cltape_cursor_name(cursor);
    if (cursor.kind == CXCursor_MacroDefinition && !clang_Cursor_isMacroFunctionLike(cursor) &&
        g_regex_match_simple(DRIVERS_MACROS, name, 0, 0))
        g_string_append_printf(prelude, "#undef %s\n#define %s %s\n", name, name, name);
    return CXChildVisit_Continue;
}

char *cltape_variation_prelude(const char *const *arguments)
{
    GString *prelude = g_string_new(NULL);
    g_autofree char *error = NULL;
    struct cltape_syntax *header =
        cltape_syntax_parse("", arguments, CXTranslationUnit_DetailedPreprocessingRecord, &error);
    if (header) {
        clang_visitChildren(clang_getTranslationUnitCursor(header->unit), keep_macro, prelude);
        cltape_syntax_destroy(header);
    }
    g_string_append(prelude, PROGRAM_BEGINS);
    return g_string_free(prelude, false);
}

const char *cltape_variation_skip_header(const char *preprocessed)
{
    const char *begin = strstr(preprocessed, PROGRAM_BEGINS);
    return begin ? begin : preprocessed;
}

/* Pragmas for loops are dropped. Their macros are not expanded, and unrolling only costs time. */
static char *extract_program(const char *preprocessed)
{
    g_autoptr(GRegex) pragma = g_regex_new("^[ \t]*#pragma +(cltape|(no)?unroll|clang loop)\\b.*$",
                                           G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(pragma, cltape_variation_skip_header(preprocessed), -1, 0, "", 0,
                                   NULL);
}

static bool uses_any(const struct cltape_syntax *syntax, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, syntax->used);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        if (g_regex_match(regex, name, 0, NULL))
            return true;
    return false;
}

static bool has_option(const struct cltape_variation_input *input, const char *option)
{
    return g_strv_contains(input->arguments, option) ||
           g_strv_contains(input->arguments, "-cl-fast-relaxed-math");
}

static char *join(const struct cltape_variation_input *input, const char *helpers, const char *code)
{
    GString *text = g_string_new(code);

    /* This is what clang's header makes of as_float and the like. */
    g_string_replace(text, "__builtin_astype", "CLTAPE_AS", 0);
    g_string_prepend(text, "#define CLTAPE_AS(value, type) as_##type(value)\n");
    g_autofree char *flag =
        g_strdup_printf("#define CLTAPE_UNDEFINED %#xu\n", CLTAPE_VARY_UNDEFINED);
    g_string_prepend(text, flag);

    /* An inline function need not be there for a compiler that now finds it too long to inline. */
    if (!input->is_part)
        g_string_prepend(text, "#undef inline\n#define inline\n");
    g_string_prepend(text, helpers ? helpers : "");
    return g_string_free(text, false);
}

/* A part cannot know what the others do, but they must all agree on a work-item's ids. */
static char *vary(const struct cltape_variation_input *input, const struct cltape_syntax *syntax)
{
    bool permutes_local_ids =
        !input->is_part && !syntax->has_assembly && !uses_any(syntax, DEPENDS_ON_LOCAL_IDS);
    struct cltape_rewriting rewriting = {
        .syntax = syntax,
        .helpers = cltape_helpers_create(has_option(input, "-cl-unsafe-math-optimizations"),
                                         permutes_local_ids),
        .is_part = input->is_part,
        .permutes_ids = input->is_part || uses_any(syntax, DEPENDS_ON_ORDER),
        .assumes_finite = has_option(input, "-cl-finite-math-only"),
    };
    g_autofree char *code = cltape_rewrite(&rewriting);
    g_autofree char *helpers = cltape_helpers_text(rewriting.helpers);
    cltape_helpers_destroy(rewriting.helpers);
    return helpers || input->is_part ? join(input, helpers, code) : NULL;
}

static bool is_cpp(const char *const *arguments)
{
    for (; *arguments; arguments++)
        if (g_str_has_prefix(*arguments, "-cl-std=") && strchr(*arguments, '+'))
            return true;
    return false;
}

void cltape_variation_write(const struct cltape_variation_input *input,
                            struct cltape_program_facts *facts)
{
    if (is_cpp(input->arguments)) {
        facts->why_not_varied = g_strdup("it is written in C++ for OpenCL");
        return;
    }
    g_autofree char *program = extract_program(input->text), *error = NULL, *varied = NULL;
    struct cltape_syntax *syntax = cltape_syntax_parse(program, input->arguments, 0, &error);
    if (syntax) {
        cltape_syntax_build(syntax, input->is_part ? NULL : input->kernels);
        varied = vary(input, syntax);
        cltape_syntax_destroy(syntax);
    }

    /* A call or a declaration that was missed would have the wrong number of arguments. */
    syntax = varied ? cltape_syntax_parse(varied, input->arguments, 0, &error) : NULL;
    if (syntax) {
        facts->rare_variations = cltape_helpers_rare_variations(varied);
        facts->varied_source = g_steal_pointer(&varied);
        cltape_syntax_destroy(syntax);
    }
    if (error)
        facts->why_not_varied = g_strconcat("its source cannot be rewritten: ", error, NULL);
}
