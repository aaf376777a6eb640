/* Each rewrite_ function returns the new text of one node, which the caller frees. It returns NULL
 * if the node stays as it is, though its children may not. */
#include "inspector/variation/rewriter.h"

#include "inspector/variation/accuracy.h"
#include "model/programs/facts.h"

#include <string.h>

#define VARIATION "cltape_v"
#define COLLECTIVES "^(work|sub)_group_.*(reduce|scan).*_(add|mul)$"

enum {
    /* Compilers allow 256 levels of parentheses, and each term of a long sum would add one. */
    DEEPEST_CHAIN = 100,
};

static const char *const id_functions[] = {"get_global_id",       "get_local_id",
                                           "get_group_id",        "get_global_linear_id",
                                           "get_local_linear_id", NULL};
static const char *const comparisons[] = {"<", "<=", ">", ">=", "==", "!=", NULL};

struct rewriter {
    const struct cltape_rewriting *settings;
    const struct cltape_syntax *syntax;
    const struct cltape_ast *function; /* NULL at program scope */
    GString *temporaries;              /* the declarations that the current body needs */
    unsigned depth;
};

static char *rewrite(struct rewriter *rewriter, const struct cltape_ast *node);

/* The text of a node and its children, with the replacements so far. */
struct rewritten {
    GString *text;
    unsigned copied; /* the offset in the source up to which it reaches */
};

static void copy_to(const struct rewriter *rewriter, struct rewritten *output, unsigned offset)
{
    if (offset <= output->copied)
        return;
    g_string_append_len(output->text, rewriter->syntax->text + output->copied,
                        offset - output->copied);
    output->copied = offset;
}

static bool takes_variation(const struct rewriter *rewriter, CXCursor function)
{
    return cltape_function_is_defined(function) ||
           (rewriter->settings->is_part && function.kind == CXCursor_FunctionDecl &&
            !clang_Cursor_isVariadic(function) &&
            g_hash_table_contains(rewriter->syntax->declared, cltape_cursor_name(function)));
}

static void add_parameter(const struct rewriter *rewriter, struct rewritten *output,
                          CXCursor function)
{
    const char *text = rewriter->syntax->text;
    unsigned open = cltape_cursor_offset(function);
    open += (unsigned)strcspn(text + open, "(");
    unsigned close = open;
    for (int depth = 0; text[close] && (depth += (text[close] == '(') - (text[close] == ')'));)
        close++;
    bool is_first = clang_Cursor_getNumArguments(function) == 0;
    copy_to(rewriter, output, is_first ? open + 1 : close);
    g_string_append(output->text, is_first ? "uint " VARIATION : ", uint " VARIATION);
    output->copied = close;
}

/* Gives a private real number or vector that has no initialiser a known value. */
static void add_initialiser(const struct rewriter *rewriter, struct rewritten *output,
                            const struct cltape_ast *variable)
{
    CXCursor cursor = variable->cursor;
    const char *type = cltape_ast_real_type(variable);
    if (!rewriter->function || !type || g_str_has_prefix(type, "half") ||
        strstr(cltape_ast_type(variable), "__local") ||
        clang_Cursor_hasVarDeclGlobalStorage(cursor) ||
        !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor)) ||
        cltape_cursor_offset(cursor) + strlen(cltape_cursor_name(cursor)) != variable->end)
        return;
    copy_to(rewriter, output, variable->end);
    g_string_append_printf(output->text, " = " VARIATION " & CLTAPE_UNDEFINED ? %s : 0.0f",
                           G_STRINGIFY(CLTAPE_UNDEFINED_VALUE));
}

static void append_children(struct rewriter *rewriter, struct rewritten *output,
                            const struct cltape_ast *parent)
{
    for (const struct cltape_ast *node = parent->first; node; node = node->next) {
        if (node->kind == CXCursor_FunctionDecl && takes_variation(rewriter, node->cursor))
            add_parameter(rewriter, output, node->cursor);
        if (node->kind == CXCursor_VarDecl)
            add_initialiser(rewriter, output, node);
        /* libclang shows some nodes twice, such as the condition of `a ?: b`. */
        g_autofree char *text = node->start >= output->copied ? rewrite(rewriter, node) : NULL;
        if (!text) {
            append_children(rewriter, output, node);
            continue;
        }
        copy_to(rewriter, output, node->start);
        g_string_append(output->text, text);
        output->copied = node->end;
    }
}

static char *text_of_children(struct rewriter *rewriter, const struct cltape_ast *node)
{
    struct rewritten output = {g_string_new(NULL), node->start};
    append_children(rewriter, &output, node);
    copy_to(rewriter, &output, node->end);
    return g_string_free(output.text, false);
}

static char *text_of(struct rewriter *rewriter, const struct cltape_ast *node)
{
    const char *sampler = cltape_ast_sampler_name(rewriter->syntax, node);
    if (sampler)
        return g_strdup(sampler);
    rewriter->depth++;
    char *text = rewrite(rewriter, node);
    if (!text)
        text = text_of_children(rewriter, node);
    rewriter->depth--;
    return text;
}

/* Returns a call of a helper, whose last argument is the variation with a number for this place. */
static char *call_helper(const struct rewriter *rewriter, const struct cltape_ast *place,
                         const char *function, const char *type, const char *space,
                         const char *arguments)
{
    uint32_t number = cltape_site_number(place->start << 8 ^ place->end);
    return g_strdup_printf("%s(%s, " VARIATION " ^ %#xu)",
                           cltape_helpers_use(rewriter->settings->helpers, function, type, space),
                           arguments, number);
}

static const char *name_operator(const char *symbol)
{
    switch (*symbol) {
    case '+':
        return "add";
    case '-':
        return "sub";
    case '*':
        return "mul";
    case '/':
        return "divide";
    default:
        return NULL;
    }
}

/* Returns the text of a value that is only compared, so that a subnormal or NaN must show here. */
static char *text_of_operand(struct rewriter *rewriter, const struct cltape_ast *node)
{
    const struct cltape_ast *bare = cltape_ast_bare(node);
    const char *type = cltape_ast_real_type(bare);
    g_autofree char *text = text_of(rewriter, node);
    if (!type || node->is_constant || bare->kind == CXCursor_BinaryOperator)
        return g_steal_pointer(&text);
    return call_helper(rewriter, node, "operand", type, NULL, text);
}

static char *text_of_finite(struct rewriter *rewriter, const struct cltape_ast *node)
{
    const char *type = cltape_ast_real_type(node);
    g_autofree char *text = text_of(rewriter, node);
    return type && !node->is_constant ? call_helper(rewriter, node, "finite", type, NULL, text)
                                      : g_steal_pointer(&text);
}

/* Only an operand of a varied operation is sure not to be needed as a constant. */
static char *rewrite_literal(struct rewriter *rewriter, const struct cltape_ast *node)
{
    g_autofree char *text = text_of_children(rewriter, node);
    double value = g_ascii_strtod(text, NULL);
    if (!rewriter->depth || !g_str_equal(cltape_ast_type(node), "double") ||
        value == (double)(float)value)
        return NULL;
    /* clang makes a float of it at once if the recorded device has no doubles. */
    bool is_narrowed = node->parent->kind == CXCursor_UnexposedExpr &&
                       g_strcmp0(cltape_ast_real_type(node->parent), "float") == 0;
    return call_helper(rewriter, node, "literal", is_narrowed ? "float" : "double", NULL, text);
}

static char *rewrite_binary(struct rewriter *rewriter, const struct cltape_ast *node)
{
    const char *symbol = cltape_ast_operator(rewriter->syntax, node);
    const char *type = cltape_ast_real_type(node->first), *function = name_operator(symbol);
    if (type && g_strv_contains(comparisons, symbol)) {
        g_autofree char *left = text_of_operand(rewriter, node->first);
        g_autofree char *right = text_of_operand(rewriter, node->last);
        return g_strjoin(" ", left, symbol, right, NULL);
    }
    if (!type || !function ||
        (rewriter->depth > DEEPEST_CHAIN && node->first->kind == CXCursor_BinaryOperator))
        return NULL;
    g_autofree char *left = text_of(rewriter, node->first), *right = text_of(rewriter, node->last);
    g_autofree char *arguments = g_strjoin(", ", left, right, NULL);
    return call_helper(rewriter, node, function, cltape_ast_real_type(node), NULL, arguments);
}

/* Returns the address space that a type's spelling begins with, or NULL for the default. */
static const char *address_space(const struct cltape_ast *node)
{
    const char *type = cltape_ast_type(node);
    gssize length = (gssize)strcspn(type, "*");
    return g_strstr_len(type, length, "__global")  ? "global"
           : g_strstr_len(type, length, "__local") ? "local"
                                                   : NULL;
}

static bool has_address(const struct cltape_ast *node)
{
    bool is_in_memory = node->kind == CXCursor_ArraySubscriptExpr &&
                        !cltape_ast_real_type(node->first); /* which would be a vector */
    return is_in_memory || node->kind == CXCursor_UnaryOperator ||
           node->kind == CXCursor_MemberRefExpr;
}

/* Moves the evaluation of an expression into `steps`, and leaves a variable in its place. */
static void evaluate_first(struct rewriter *rewriter, const struct cltape_ast *node,
                           bool takes_address, GString *steps, char **text)
{
    const char *type = cltape_ast_real_type(node), *space = address_space(node);
    g_autofree char *variable =
        g_strdup_printf("%scltape_%u_%u", takes_address ? "*" : "", node->start, node->end);
    if (takes_address)
        g_string_append_printf(rewriter->temporaries, " volatile %s", space ? space : "");
    g_string_append_printf(rewriter->temporaries, " %s %s;",
                           g_str_equal(type, "double") ? "cltape_double" : type, variable);
    g_string_append_printf(steps, "%s = %s(%s), ", variable + takes_address,
                           takes_address ? "&" : "", *text);
    g_free(*text);
    *text = g_steal_pointer(&variable);
}

/* clang has converted the right side to the type in which the operation is done. As in clang, that
 * side is evaluated first, and the left one only once. */
static char *rewrite_assignment(struct rewriter *rewriter, const struct cltape_ast *node)
{
    const struct cltape_ast *target = cltape_ast_bare(node->first);
    const char *function = name_operator(cltape_ast_operator(rewriter->syntax, node));
    const char *type = cltape_ast_real_type(node->last);
    if (!type || !function ||
        (target->has_effects && !(has_address(target) && cltape_ast_real_type(target))))
        return NULL;
    g_autofree char *left = text_of(rewriter, target), *right = text_of(rewriter, node->last);
    g_autoptr(GString) steps = g_string_new(NULL);
    if (node->last->has_effects)
        evaluate_first(rewriter, node->last, false, steps, &right);
    if (target->has_effects)
        evaluate_first(rewriter, target, true, steps, &left);
    g_autofree char *arguments = g_strjoin(", ", left, right, NULL);
    g_autofree char *value = call_helper(rewriter, node, function, type, NULL, arguments);
    return g_strdup_printf("(%s%s = %s)", steps->str, left, value);
}

static bool is_sampler(const struct cltape_ast *node)
{
    return clang_getCanonicalType(clang_getCursorType(node->cursor)).kind == CXType_OCLSampler;
}

static char *modes_of_parameter(const struct rewriter *rewriter, CXCursor parameter)
{
    unsigned index = 0;
    for (const struct cltape_ast *node = rewriter->function->first; node; node = node->next) {
        if (node->kind != CXCursor_ParmDecl || !is_sampler(node))
            continue;
        unsigned shift = cltape_sampler_shift(index++);
        if (shift && cltape_cursor_offset(node->cursor) == cltape_cursor_offset(parameter))
            return g_strdup_printf("(" VARIATION " >> %u & %uu)", shift,
                                   (1U << CLTAPE_SAMPLER_BITS) - 1);
    }
    return NULL;
}

/* Returns an expression for a sampler's modes, or NULL if it is not known to filter linearly. */
static char *modes_of_sampler(const struct rewriter *rewriter, const struct cltape_ast *node)
{
    node = cltape_ast_bare(node);
    CXCursor declaration = clang_getCursorReferenced(node->cursor);
    if (declaration.kind == CXCursor_ParmDecl)
        return modes_of_parameter(rewriter, declaration);
    const struct cltape_ast *initialiser = cltape_ast_initialiser(rewriter->syntax, node);
    if (initialiser && initialiser->end <= node->start)
        return modes_of_sampler(rewriter, initialiser);
    if (node->kind == CXCursor_CStyleCastExpr)
        return modes_of_sampler(rewriter, node->last);

    CXEvalResult result = clang_Cursor_Evaluate(node->cursor);
    int value = result && clang_EvalResult_getKind(result) == CXEval_Int
                    ? clang_EvalResult_getAsInt(result)
                    : 0;
    clang_EvalResult_dispose(result);
    unsigned modes = cltape_sampler_modes_of((unsigned)value);
    return modes ? g_strdup_printf("%uu", modes) : NULL;
}

/* Returns the texts of a call's arguments, then NULL. */
static char **list_arguments(struct rewriter *rewriter, const struct cltape_ast *call,
                             char *(*text)(struct rewriter *, const struct cltape_ast *))
{
    GPtrArray *texts = g_ptr_array_new();
    for (const struct cltape_ast *node = call->first->next; node; node = node->next)
        g_ptr_array_add(texts, text(rewriter, node));
    g_ptr_array_add(texts, NULL);
    return (char **)g_ptr_array_free(texts, false);
}

/* `last` is a further argument, or NULL. */
static char *format_call(const char *function, char **arguments, const char *last)
{
    g_autofree char *list = g_strjoinv(", ", arguments);
    return g_strconcat(function, "(", list, last && *list ? ", " : "", last ? last : "", ")", NULL);
}

/* The callee's variation has the modes of its own samplers. */
static char *rewrite_own_call(struct rewriter *rewriter, const struct cltape_ast *call,
                              const char *name)
{
    g_autoptr(GString) variation = g_string_new(rewriter->function ? VARIATION : "0u");
    unsigned index = 0;
    for (const struct cltape_ast *node = call->first->next; node; node = node->next) {
        unsigned shift = rewriter->function && is_sampler(node) ? cltape_sampler_shift(index++) : 0;
        g_autofree char *modes = shift ? modes_of_sampler(rewriter, node) : NULL;
        if (shift == CLTAPE_VARIATION_SAMPLER_SHIFT)
            g_string_append_printf(variation, " & %#xu", (1U << shift) - 1);
        if (modes)
            g_string_append_printf(variation, " | %s << %u", modes, shift);
    }
    g_auto(GStrv) arguments = list_arguments(rewriter, call, text_of);
    return format_call(name, arguments, variation->str);
}

/* Returns an image's size as a vector like its coordinates, with 0 for those that are not filtered.
 */
static char *size_of_image(const struct cltape_ast *node, const char *image, const char *vector)
{
    const char *type = cltape_ast_type(node);
    GString *size = g_string_new(NULL);
    g_string_printf(size, "(%s)((float)get_image_width(%s)", vector, image);
    if (!strstr(type, "image1d"))
        g_string_append_printf(size, ", (float)get_image_height(%s)", image);
    if (strstr(type, "image3d"))
        g_string_append_printf(size, ", (float)get_image_depth(%s)", image);
    if (strstr(type, "_array"))
        g_string_append(size, ", 0.0f");
    g_string_append(size, g_str_equal(vector, "float4") ? ", 0.0f)" : ")");
    return g_string_free(size, false);
}

static char *rewrite_read(struct rewriter *rewriter, const struct cltape_ast *call,
                          const char *name)
{
    const struct cltape_ast *image = call->first->next, *sampler = image->next;
    const char *vector = is_sampler(sampler) ? cltape_ast_real_type(sampler->next) : NULL;
    g_autofree char *modes = vector ? modes_of_sampler(rewriter, sampler) : NULL;
    g_auto(GStrv) arguments = list_arguments(rewriter, call, text_of);
    if (modes) {
        g_autofree char *size = size_of_image(image, arguments[0], vector);
        g_autofree char *list = g_strjoin(", ", arguments[2], size, modes, NULL);
        g_free(arguments[2]);
        arguments[2] = call_helper(rewriter, sampler, "coordinate", vector, NULL, list);
    }
    g_autofree char *read = format_call(name, arguments, NULL);
    g_autofree char *list = g_strdup_printf("%s, get_image_channel_data_type(%s), %s", read,
                                            arguments[0], modes ? modes : "0u");
    return call_helper(rewriter, call, "read", cltape_ast_real_type(call), NULL, list);
}

static char *rewrite_write(struct rewriter *rewriter, const struct cltape_ast *call,
                           const char *name)
{
    g_auto(GStrv) arguments = list_arguments(rewriter, call, text_of);
    char **color = &arguments[g_strv_length(arguments) - 1];
    g_autofree char *list =
        g_strdup_printf("%s, get_image_channel_data_type(%s)", *color, arguments[0]);
    g_free(*color);
    *color = call_helper(rewriter, call, "write", cltape_ast_real_type(call->last), NULL, list);
    return format_call(name, arguments, NULL);
}

/* A helper takes vectors throughout, where a function such as mix also takes scalars. */
static char *rewrite_math(struct rewriter *rewriter, const struct cltape_ast *call,
                          const char *name)
{
    const char *widest = NULL, *space = NULL;
    for (const struct cltape_ast *node = call->first->next; node; node = node->next) {
        const char *type = cltape_ast_real_type(node);
        if (type && (!widest || strlen(type) > strlen(widest)))
            widest = type;
        if (strchr(cltape_ast_type(node), '*'))
            space = address_space(cltape_ast_bare(node));
    }
    if (!widest)
        return NULL;
    g_auto(GStrv) arguments = list_arguments(rewriter, call, text_of);
    g_autofree char *list = g_strjoinv(", ", arguments);
    return call_helper(rewriter, call, name, widest, space, list);
}

static char *rewrite_collective(struct rewriter *rewriter, const struct cltape_ast *call,
                                const char *name)
{
    const char *type = cltape_ast_real_type(call);
    g_auto(GStrv) arguments = list_arguments(rewriter, call, text_of);
    g_autofree char *term = arguments[0];
    arguments[0] = call_helper(rewriter, call->first, "collective", type, NULL, term);
    g_autofree char *total = format_call(name, arguments, NULL);
    return call_helper(rewriter, call, "collective", type, NULL, total);
}

static char *rewrite_call(struct rewriter *rewriter, const struct cltape_ast *call)
{
    const struct cltape_rewriting *settings = rewriter->settings;
    CXCursor function = clang_getCursorReferenced(call->cursor);
    const char *name = cltape_cursor_name(function);
    if (takes_variation(rewriter, function))
        return rewrite_own_call(rewriter, call, name);
    if (!rewriter->function || function.kind != CXCursor_FunctionDecl)
        return NULL;
    if (g_str_equal(name, "read_imagef") || g_str_equal(name, "read_imageh"))
        return rewrite_read(rewriter, call, name);
    if (g_str_equal(name, "write_imagef"))
        return rewrite_write(rewriter, call, name);
    if (cltape_function_is_inexact(name))
        return rewrite_math(rewriter, call, name);
    if (cltape_ast_real_type(call) && g_regex_match_simple(COLLECTIVES, name, G_REGEX_RAW, 0))
        return rewrite_collective(rewriter, call, name);
    if (settings->permutes_ids && g_strv_contains(id_functions, name)) {
        g_auto(GStrv) arguments = list_arguments(rewriter, call, text_of);
        return format_call(cltape_helpers_use(settings->helpers, name, NULL, NULL), arguments,
                           VARIATION);
    }
    /* The relational functions are those from isequal to isunordered. */
    const char *helper = cltape_selection_helper(name, settings->assumes_finite);
    if (g_str_has_prefix(name, "is") || helper) {
        g_auto(GStrv) arguments = list_arguments(
            rewriter, call, g_strcmp0(helper, "finite") == 0 ? text_of_finite : text_of_operand);
        return format_call(name, arguments, NULL);
    }
    return NULL;
}

/* An unused function is emptied, since the trace may still make such a kernel. A block gets
 * temporaries of its own, since it cannot change those of its function. */
static char *rewrite_body(const struct rewriter *outer, const struct cltape_ast *body)
{
    if (body->is_unused)
        return g_strdup("{}");
    g_autoptr(GString) temporaries = g_string_new(NULL);
    struct rewriter rewriter = *outer;
    rewriter.temporaries = temporaries;
    if (body->parent->kind == CXCursor_FunctionDecl)
        rewriter.function = body->parent;
    g_autofree char *text = text_of_children(&rewriter, body);
    return g_strconcat("{", temporaries->str, text + 1, NULL);
}

static char *rewrite(struct rewriter *rewriter, const struct cltape_ast *node)
{
    if (node->kind == CXCursor_CompoundStmt && clang_isDeclaration(node->parent->kind))
        return rewrite_body(rewriter, node);
    if (node->kind == CXCursor_CallExpr)
        return rewrite_call(rewriter, node);
    if (rewriter->function && node->kind == CXCursor_FloatingLiteral)
        return rewrite_literal(rewriter, node);
    if (!rewriter->function || node->is_constant)
        return NULL;
    return node->kind == CXCursor_BinaryOperator           ? rewrite_binary(rewriter, node)
           : node->kind == CXCursor_CompoundAssignOperator ? rewrite_assignment(rewriter, node)
                                                           : NULL;
}

char *cltape_rewrite(const struct cltape_rewriting *rewriting)
{
    struct rewriter rewriter = {.settings = rewriting, .syntax = rewriting->syntax};
    return text_of_children(&rewriter, &rewriting->syntax->root);
}
