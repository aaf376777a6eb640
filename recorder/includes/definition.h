/* One thing that a macro's name may stand for. */
#pragma once

#include "recorder/includes/lexer.h"

enum cltape_definition_kind {
    CLTAPE_DEFINITION_NONE,    /* the name is not a macro */
    CLTAPE_DEFINITION_UNKNOWN, /* it is one, but only the driver knows its body */
    CLTAPE_DEFINITION_WRITTEN,
};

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
