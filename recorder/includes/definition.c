#include "recorder/includes/definition.h"

struct cltape_definition *cltape_definition_create(struct cltape_workspace *workspace,
                                                   struct cltape_lexer line)
{
    struct cltape_token name;
    if (!cltape_lexer_next(workspace, &line, &name) || name.kind != CLTAPE_TOKEN_IDENTIFIER)
        return NULL;
    struct cltape_definition *definition = cltape_workspace_alloc(workspace, sizeof *definition);
    if (definition) {
        *definition = (struct cltape_definition){
            .kind = CLTAPE_DEFINITION_WRITTEN, .name = name, .after_name = line};
    }
    return definition;
}

/* Returns where the body starts. */
static size_t parse_parameters(struct cltape_workspace *workspace,
                               struct cltape_definition *definition, struct cltape_tokens line)
{
    static const struct cltape_token rest = {.text = "__VA_ARGS__",
                                             .size = sizeof "__VA_ARGS__" - 1};
    struct cltape_buffer names = {0};
    size_t i = 1;
    for (; i < line.count && !cltape_tokens_have(line, i, ")"); i++) {
        if (line.items[i].kind == CLTAPE_TOKEN_IDENTIFIER) {
            cltape_workspace_append(workspace, &names, &line.items[i], sizeof line.items[i]);
        } else if (cltape_tokens_have(line, i, "...")) {
            definition->variadic = true;
            if (line.items[i - 1].kind != CLTAPE_TOKEN_IDENTIFIER)
                cltape_workspace_append(workspace, &names, &rest, sizeof rest);
        }
    }
    size_t count = CLTAPE_ITEM_COUNT(&names, struct cltape_token);
    const struct cltape_token *items = cltape_workspace_keep(workspace, &names);
    definition->parameters = (struct cltape_tokens){items, items ? count : 0};
    return i < line.count ? i + 1 : i;
}

void cltape_definition_parse(struct cltape_workspace *workspace,
                             struct cltape_definition *definition)
{
    if (definition->parsed)
        return;
    struct cltape_tokens line =
        cltape_lexer_rest_of_line(workspace, definition->after_name, CLTAPE_ANGLED_NOWHERE);
    definition->parsed = true;
    definition->function_like = cltape_tokens_have(line, 0, "(") && !line.items[0].spaced;
    size_t start = definition->function_like ? parse_parameters(workspace, definition, line) : 0;
    definition->body = cltape_tokens_slice(line, start, line.count);
}

bool cltape_definition_parameter_at(const struct cltape_definition *definition, size_t position,
                                    size_t *parameter)
{
    if (position >= definition->body.count)
        return false;
    const struct cltape_token *token = &definition->body.items[position];
    for (size_t i = 0; i < definition->parameters.count; i++) {
        const struct cltape_token *name = &definition->parameters.items[i];
        if (name->size == token->size && memcmp(name->text, token->text, name->size) == 0) {
            *parameter = i;
            return true;
        }
    }
    return false;
}
