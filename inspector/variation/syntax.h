/* A preprocessed program as a tree whose nodes know their place in the text.
 *
 * libclang's C interface tells neither a node's operator nor whether it is constant, so both are
 * worked out here. */
#pragma once

#include <clang-c/Index.h>
#include <glib.h>
#include <stdbool.h>

struct cltape_ast {
    CXCursor cursor;
    enum CXCursorKind kind;
    unsigned start, end; /* offsets in the text */
    struct cltape_ast *parent, *first, *last, *next;
    bool is_constant; /* the compiler knows its value */
    bool has_effects; /* it may matter when, or how often, it is evaluated */
    bool is_unused;   /* a function's body that no needed kernel reaches; it has no children */
};

struct cltape_syntax {
    const char *text;
    CXIndex index;
    CXTranslationUnit unit;
    struct cltape_ast root;
    GPtrArray *nodes;
    GHashTable *variables; /* their nodes, by the offsets of their names */
    GHashTable *declared;  /* the names of the functions that the program declares */
    GHashTable *used;      /* the names of the kernels and functions in use, built-in ones too */
    bool has_assembly;
};

/* Parses a text, which must outlast the result. `options` are libclang's. Returns NULL, and sets
 * `*error` to a text that the caller frees, if the compiler finds fault with it. */
struct cltape_syntax *cltape_syntax_parse(const char *text, const char *const *arguments,
                                          unsigned options, char **error);

/* Builds the tree, with the bodies of the functions that `kernels` reach. NULL stands for all. */
void cltape_syntax_build(struct cltape_syntax *syntax, const char *const *kernels);

void cltape_syntax_destroy(struct cltape_syntax *syntax);

/* These return interned texts. A type is spelled without its typedefs. */
const char *cltape_cursor_name(CXCursor cursor);
const char *cltape_ast_type(const struct cltape_ast *node);

/* Returns the interned operator of a binary operation or a compound assignment. */
const char *cltape_ast_operator(const struct cltape_syntax *syntax, const struct cltape_ast *node);

/* Returns the interned name of a floating-point type, such as "float4", or NULL for any other. */
const char *cltape_ast_real_type(const struct cltape_ast *node);

/* Returns what is inside any parentheses and implicit conversions. */
const struct cltape_ast *cltape_ast_bare(const struct cltape_ast *node);

/* Returns the initialiser of the variable that a node names, or NULL. */
const struct cltape_ast *cltape_ast_initialiser(const struct cltape_syntax *syntax,
                                                const struct cltape_ast *node);

/* clang shows the initialiser of a constant sampler wherever that is used. For such an argument,
 * this returns the sampler's name, and otherwise NULL. NVIDIA's compiler takes the initialiser too,
 * but then reads one and the same pixel. */
const char *cltape_ast_sampler_name(const struct cltape_syntax *syntax,
                                    const struct cltape_ast *node);

/* Returns the offset of a declaration's name. */
unsigned cltape_cursor_offset(CXCursor cursor);

/* Tells whether the program itself has the definition of a function. */
bool cltape_function_is_defined(CXCursor function);
