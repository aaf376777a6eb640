#include "inspector/variation/syntax.h"

#include <string.h>

static const char file_name[] = "program.cl";

static const char *intern(CXString string)
{
    const char *text = g_intern_string(clang_getCString(string));
    clang_disposeString(string);
    return text;
}

static char *first_error(CXTranslationUnit unit)
{
    char *error = NULL;
    for (unsigned i = 0; !error && i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            error = g_strdup(intern(clang_getDiagnosticSpelling(diagnostic)));
        clang_disposeDiagnostic(diagnostic);
    }
    return error;
}

struct cltape_syntax *cltape_syntax_parse(const char *text, const char *const *arguments,
                                          unsigned options, char **error)
{
    struct cltape_syntax *syntax = g_new(struct cltape_syntax, 1);
    *syntax = (struct cltape_syntax){
        .text = text,
        .index = clang_createIndex(false, false),
        .nodes = g_ptr_array_new_with_free_func(g_free),
        .variables = g_hash_table_new(NULL, NULL),
        .declared = g_hash_table_new(NULL, NULL),
        .used = g_hash_table_new(NULL, NULL),
    };
    struct CXUnsavedFile file = {file_name, text, strlen(text)};
    syntax->unit =
        clang_parseTranslationUnit(syntax->index, file_name, arguments,
                                   (int)g_strv_length((char **)arguments), &file, 1, options);
    *error = syntax->unit ? first_error(syntax->unit) : g_strdup("libclang has failed");
    if (*error)
        g_clear_pointer(&syntax, cltape_syntax_destroy);
    return syntax;
}

void cltape_syntax_destroy(struct cltape_syntax *syntax)
{
    clang_disposeTranslationUnit(syntax->unit);
    clang_disposeIndex(syntax->index);
    g_ptr_array_unref(syntax->nodes);
    g_hash_table_unref(syntax->variables);
    g_hash_table_unref(syntax->declared);
    g_hash_table_unref(syntax->used);
    g_free(syntax);
}

static unsigned offset_of(CXSourceLocation location)
{
    unsigned offset = 0;
    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

unsigned cltape_cursor_offset(CXCursor cursor)
{
    return offset_of(clang_getCursorLocation(cursor));
}

const char *cltape_cursor_name(CXCursor cursor)
{
    return intern(clang_getCursorSpelling(cursor));
}

static CXType type_of(const struct cltape_ast *node)
{
    return clang_getCanonicalType(clang_getCursorType(node->cursor));
}

const char *cltape_ast_type(const struct cltape_ast *node)
{
    return intern(clang_getTypeSpelling(type_of(node)));
}

const char *cltape_ast_real_type(const struct cltape_ast *node)
{
    CXType type = type_of(node);
    bool is_vector = type.kind == CXType_ExtVector;
    enum CXTypeKind kind =
        is_vector ? clang_getCanonicalType(clang_getElementType(type)).kind : type.kind;
    const char *scalar = kind == CXType_Float    ? "float"
                         : kind == CXType_Double ? "double"
                         : kind == CXType_Half   ? "half"
                                                 : NULL;
    if (!scalar || !is_vector)
        return g_intern_string(scalar);
    g_autofree char *name = g_strdup_printf("%s%lld", scalar, clang_getNumElements(type));
    return g_intern_string(name);
}

const char *cltape_ast_operator(const struct cltape_syntax *syntax, const struct cltape_ast *node)
{
    unsigned start = node->first->end, end = node->last->start;
    g_autofree char *text = g_strndup(syntax->text + start, end > start ? end - start : 0);
    return g_intern_string(g_strstrip(text));
}

const struct cltape_ast *cltape_ast_bare(const struct cltape_ast *node)
{
    while (node->first && (node->kind == CXCursor_ParenExpr ||
                           (node->kind == CXCursor_UnexposedExpr &&
                            node->first->start == node->start && node->first->end == node->end)))
        node = node->first;
    return node;
}

const struct cltape_ast *cltape_ast_initialiser(const struct cltape_syntax *syntax,
                                                const struct cltape_ast *node)
{
    CXCursor declaration = clang_getCursorReferenced(node->cursor);
    if (node->kind != CXCursor_DeclRefExpr || declaration.kind != CXCursor_VarDecl)
        return NULL;
    const struct cltape_ast *variable =
        g_hash_table_lookup(syntax->variables, GUINT_TO_POINTER(cltape_cursor_offset(declaration)));
    return variable ? variable->last : NULL;
}

const char *cltape_ast_sampler_name(const struct cltape_syntax *syntax,
                                    const struct cltape_ast *node)
{
    if (node->start >= node->parent->start)
        return NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, syntax->variables);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const struct cltape_ast *variable = value, *initialiser = variable->last;
        if (initialiser && initialiser->start <= node->start && node->end <= initialiser->end)
            return cltape_cursor_name(variable->cursor);
    }
    return NULL;
}

static bool is_in_program(CXCursor cursor)
{
    return clang_Location_isFromMainFile(clang_getCursorLocation(cursor));
}

bool cltape_function_is_defined(CXCursor function)
{
    return function.kind == CXCursor_FunctionDecl &&
           is_in_program(clang_getCursorDefinition(function));
}

static bool is_read_only(const struct cltape_ast *variable)
{
    const char *type = cltape_ast_type(variable), *last_star = strrchr(type, '*');
    return clang_isConstQualifiedType(type_of(variable)) ||
           strstr(last_star ? last_star : type, "__constant");
}

static bool names_constant(const struct cltape_syntax *syntax, const struct cltape_ast *node)
{
    const struct cltape_ast *initialiser = cltape_ast_initialiser(syntax, node);
    if (initialiser)
        return initialiser->is_constant && is_read_only(initialiser->parent);
    /* INFINITY is a call of one of the compiler's own functions. */
    return clang_getCursorReferenced(node->cursor).kind == CXCursor_EnumConstantDecl ||
           g_str_has_prefix(cltape_cursor_name(node->cursor), "__builtin_");
}

static bool call_has_effects(const struct cltape_syntax *syntax, const struct cltape_ast *call)
{
    CXCursor function = clang_getCursorReferenced(call->cursor);
    const char *name = cltape_cursor_name(function);
    bool has_effects = function.kind != CXCursor_FunctionDecl || strstr(name, "pipe") ||
                       g_hash_table_contains(syntax->declared, name);
    for (const struct cltape_ast *argument = call->first->next; argument; argument = argument->next)
        has_effects |= type_of(argument).kind == CXType_Pointer;
    return has_effects;
}

static bool is_increment(const char *text)
{
    return g_str_has_prefix(text, "++") || g_str_has_prefix(text, "--");
}

/* clang ends the vector (float4)(x) before its last parenthesis. */
static void close_parentheses(const char *text, struct cltape_ast *cast)
{
    int open = 0;
    for (unsigned at = cast->start; at < cast->last->start; at++)
        open += (text[at] == '(') - (text[at] == ')');
    unsigned at = cast->last->end;
    for (; open > 0 && text[at]; at++)
        open -= text[at] == ')';
    cast->end = MAX(cast->end, at);
}

/* Adds what a node is by itself to what its children have passed up. */
static void describe(struct cltape_syntax *syntax, struct cltape_ast *node)
{
    const char *text = syntax->text;
    switch (node->kind) {
    case CXCursor_VarDecl:
        if (!clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(node->cursor)))
            g_hash_table_insert(syntax->variables,
                                GUINT_TO_POINTER(cltape_cursor_offset(node->cursor)), node);
        break;
    case CXCursor_DeclRefExpr:
        node->is_constant = names_constant(syntax, node);
        break;
    case CXCursor_UnaryExpr:
        node->is_constant = true;
        break; /* sizeof and vec_step */
    case CXCursor_CallExpr:
        node->has_effects |= call_has_effects(syntax, node);
        break;
    case CXCursor_CompoundAssignOperator:
        node->has_effects = true;
        break;
    case CXCursor_BinaryOperator:
        node->has_effects |= g_str_equal(cltape_ast_operator(syntax, node), "=");
        break;
    case CXCursor_UnaryOperator:
        node->has_effects |= is_increment(text + node->start) || is_increment(text + node->end - 2);
        break;
    case CXCursor_CStyleCastExpr:
        close_parentheses(text, node);
        break;
    case CXCursor_AsmStmt:
        syntax->has_assembly = true;
        break;
    default:
        break;
    }
}

struct builder {
    struct cltape_syntax *syntax;
    struct cltape_ast *parent;
};

static enum CXChildVisitResult add_node(CXCursor cursor, CXCursor parent, CXClientData data);

static void add_children(struct cltape_syntax *syntax, struct cltape_ast *node)
{
    clang_visitChildren(node->cursor, add_node, &(struct builder){syntax, node});
}

static enum CXChildVisitResult add_node(CXCursor cursor, CXCursor parent_cursor, CXClientData data)
{
    struct cltape_syntax *syntax = ((struct builder *)data)->syntax;
    struct cltape_ast *parent = ((struct builder *)data)->parent;
    if (clang_isAttribute(cursor.kind) || (parent == &syntax->root && !is_in_program(cursor)))
        return CXChildVisit_Continue;

    CXSourceRange extent = clang_getCursorExtent(cursor);
    struct cltape_ast *node = g_new(struct cltape_ast, 1);
    *node = (struct cltape_ast){
        .cursor = cursor,
        .kind = cursor.kind,
        .start = offset_of(clang_getRangeStart(extent)),
        .end = offset_of(clang_getRangeEnd(extent)),
        .parent = parent,
        .is_constant = true,
        .is_unused =
            cursor.kind == CXCursor_CompoundStmt && parent_cursor.kind == CXCursor_FunctionDecl,
    };
    g_ptr_array_add(syntax->nodes, node);
    *(parent->last ? &parent->last->next : &parent->first) = node;
    parent->last = node;

    if (cursor.kind == CXCursor_FunctionDecl)
        g_hash_table_add(syntax->declared, (void *)cltape_cursor_name(cursor));
    if (cursor.kind == CXCursor_DeclRefExpr &&
        clang_getCursorReferenced(cursor).kind == CXCursor_FunctionDecl)
        g_hash_table_add(syntax->used, (void *)cltape_cursor_name(cursor));
    if (!node->is_unused)
        add_children(syntax, node);
    describe(syntax, node);

    parent->is_constant &= node->is_constant;
    parent->has_effects |= node->has_effects;
    parent->end = MAX(parent->end, node->end);
    return CXChildVisit_Continue;
}

void cltape_syntax_build(struct cltape_syntax *syntax, const char *const *kernels)
{
    syntax->root.cursor = clang_getTranslationUnitCursor(syntax->unit);
    syntax->root.end = (unsigned)strlen(syntax->text);
    add_children(syntax, &syntax->root);
    for (const char *const *kernel = kernels; kernel && *kernel; kernel++)
        g_hash_table_add(syntax->used, (void *)g_intern_string(*kernel));

    /* Each body that is added may use further functions. */
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (struct cltape_ast *function = syntax->root.first; function;
             function = function->next) {
            struct cltape_ast *body = function->last;
            if (!body || !body->is_unused ||
                (kernels &&
                 !g_hash_table_contains(syntax->used, cltape_cursor_name(function->cursor))))
                continue;
            body->is_unused = false;
            add_children(syntax, body);
            has_grown = true;
        }
    }
}
