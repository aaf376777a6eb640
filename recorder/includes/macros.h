/* What is known about every macro at one point of a build.
 *
 * A macro has a set of candidate definitions. Where the build may go two ways, call
 *
 *     fork, (first way), switch, (second way), join
 *
 * Each way starts from the state at the fork; afterwards a macro has the candidates of both. */
#pragma once

#include "recorder/includes/lexer.h"

enum cltape_definition_kind {
    CLTAPE_DEFINITION_NONE,    /* the name is not a macro */
    CLTAPE_DEFINITION_UNKNOWN, /* it is one, but only the driver knows its body */
    CLTAPE_DEFINITION_WRITTEN,
};

/* One thing that a macro's name may stand for. */
struct cltape_definition {
    enum cltape_definition_kind kind;
    struct cltape_token name;
    struct cltape_lexer after_name;

    /* Filled by cltape_definition_parse, as few macros are ever used by a directive. */
    bool parsed;
    bool function_like;
    bool variadic;
    struct cltape_tokens parameters;
    struct cltape_tokens body;
};

/* `line` is what follows "#define". Returns NULL if it does not start with a name. */
struct cltape_definition *cltape_definition_create(struct cltape_workspace *workspace,
                                                   struct cltape_lexer line);
void cltape_definition_parse(struct cltape_workspace *workspace,
                             struct cltape_definition *definition);

/* Whether the body's token at `position` names a parameter, and which. */
bool cltape_definition_parameter_at(const struct cltape_definition *definition, size_t position,
                                    size_t *parameter);

enum {
    /* The bits of a uint64_t select among them. */
    CLTAPE_MAX_CANDIDATES = 64
};

struct cltape_candidates {
    struct cltape_definition *const *items;
    size_t count;
};

struct cltape_macro {
    struct cltape_candidates candidates;
    struct cltape_candidates pushed; /* by #pragma push_macro */
    size_t last_pass;                /* lets a pass over the history take each macro once */
    bool expanding;
    bool is_guard; /* it keeps a file from being included twice */
};

struct cltape_macros {
    struct cltape_workspace *workspace;
    struct cltape_table by_name;
    size_t version; /* rises with every change */

    struct cltape_definition none, unknown;
    struct cltape_definition *none_and_unknown[2];
    struct cltape_buffer history;  /* what each change replaced */
    struct cltape_buffer outcomes; /* what the first way of each open fork ended with */
    struct cltape_buffer forks;
    size_t pass;
};

void cltape_macros_init(struct cltape_macros *macros, struct cltape_workspace *workspace);
void cltape_macros_release(struct cltape_macros *macros);

/* Returns the name's entry, which exists whether or not it is defined, or NULL if the workspace ran
 * out. */
struct cltape_macro *cltape_macros_find(struct cltape_macros *macros,
                                        const struct cltape_token *name);

/* These create and define a guard macro that no text can name, for #pragma once. */
struct cltape_macro *cltape_macros_add_guard(struct cltape_macros *macros);
void cltape_macros_define_guard(struct cltape_macros *macros, struct cltape_macro *guard);

void cltape_macros_define(struct cltape_macros *macros, struct cltape_definition *definition);
void cltape_macros_undefine(struct cltape_macros *macros, const struct cltape_token *name);
void cltape_macros_push(struct cltape_macros *macros, const struct cltape_token *name);
void cltape_macros_pop(struct cltape_macros *macros, const struct cltape_token *name);

/* Keeps only the candidates whose bits are set. */
void cltape_macros_narrow(struct cltape_macros *macros, struct cltape_macro *macro, uint64_t kept);

void cltape_macros_fork(struct cltape_macros *macros);
void cltape_macros_switch(struct cltape_macros *macros);
void cltape_macros_join(struct cltape_macros *macros);

/* Call this on the second way of a fork on a file's guard, where the file was included earlier. The
 * files that it includes then count as included too. Otherwise they would be entered again along
 * every route. */
void cltape_macros_assume_nested_guards(struct cltape_macros *macros);
