#include "recorder/includes/expansion.h"

enum {
    MAX_VARIANTS = 1024,
    MAX_ARGUMENT_DEPTH = 48,
    CHOICES_PER_STEP = 16
};

/* Moves to the first or the next variant. Returns false when there is none left. */
static bool next_variant(struct cltape_expansion *expansion)
{
    if (expansion->variant_count++ == 0)
        return true;
    struct cltape_choice *choices = CLTAPE_ITEMS(&expansion->choices, struct cltape_choice);
    for (size_t i = CLTAPE_ITEM_COUNT(&expansion->choices, struct cltape_choice); i-- > 0;) {
        if (++choices[i].candidate < choices[i].macro->candidates.count) {
            expansion->choices.size = (i + 1) * sizeof *choices;
            expansion->truncated = expansion->variant_count > MAX_VARIANTS;
            return !expansion->truncated;
        }
    }
    return false;
}

/* Returns the macro's definition in the current variant. */
static struct cltape_definition *choose_definition(struct cltape_expansion *expansion,
                                                   struct cltape_macro *macro)
{
    struct cltape_workspace *workspace = expansion->macros->workspace;
    size_t count = CLTAPE_ITEM_COUNT(&expansion->choices, struct cltape_choice);
    if (macro->candidates.count > 1 &&
        cltape_workspace_spend(workspace, count / CHOICES_PER_STEP)) {
        struct cltape_choice *choices = CLTAPE_ITEMS(&expansion->choices, struct cltape_choice);
        for (size_t i = 0; i < count; i++) {
            if (choices[i].macro == macro)
                return macro->candidates.items[choices[i].candidate];
        }
        struct cltape_choice first = {macro, 0};
        cltape_workspace_append(workspace, &expansion->choices, &first, sizeof first);
    }
    return macro->candidates.items[0];
}

/* A token still to be read, or the end of a macro's replacement. */
struct stack_item {
    struct cltape_token token;
    struct cltape_macro *ended;
};

/* The expansion of a line, or of one argument of a macro. */
struct token_reader {
    struct cltape_expansion *expansion;
    struct cltape_workspace *workspace;
    struct cltape_buffer stack; /* of struct stack_item; the next to read is last */
    unsigned depth;
    bool space_owed; /* a replaced macro had a space before it */
};

struct macro_call {
    const struct cltape_definition *definition;
    struct cltape_buffer tokens;        /* of all the arguments */
    struct cltape_buffer argument_ends; /* indices into `tokens` */
};

static void expand(struct cltape_expansion *expansion, struct cltape_tokens tokens, unsigned depth,
                   struct cltape_buffer *output);

static void emit(struct token_reader *reader, struct cltape_buffer *output,
                 struct cltape_token token)
{
    cltape_workspace_append(reader->workspace, output, &token, sizeof token);
}

static bool push(struct token_reader *reader, struct stack_item pending)
{
    return cltape_workspace_append(reader->workspace, &reader->stack, &pending, sizeof pending);
}

static void push_tokens(struct token_reader *reader, struct cltape_tokens tokens)
{
    for (size_t i = tokens.count; i-- > 0;)
        push(reader, (struct stack_item){.token = tokens.items[i]});
}

static const struct cltape_token *peek(struct token_reader *reader)
{
    while (reader->stack.size && reader->workspace->steps_left) {
        size_t count = CLTAPE_ITEM_COUNT(&reader->stack, struct stack_item);
        struct stack_item *top = &CLTAPE_ITEMS(&reader->stack, struct stack_item)[count - 1];
        if (!top->ended)
            return &top->token;
        top->ended->expanding = false;
        reader->stack.size -= sizeof *top;
    }
    return NULL;
}

static struct cltape_macro *macro_named(struct token_reader *reader,
                                        const struct cltape_token *token)
{
    bool is_name = token->kind == CLTAPE_TOKEN_IDENTIFIER;
    return is_name ? cltape_macros_find(reader->expansion->macros, token) : NULL;
}

static bool take(struct token_reader *reader, struct cltape_token *token)
{
    const struct cltape_token *next = peek(reader);
    if (!next)
        return false;
    *token = *next;
    reader->stack.size -= sizeof(struct stack_item);

    const struct cltape_macro *macro = macro_named(reader, token);
    token->unexpandable |= macro && macro->expanding;
    token->spaced |= reader->space_owed;
    reader->space_owed = false;
    return true;
}

static bool accept(struct token_reader *reader, const char *text)
{
    const struct cltape_token *next = peek(reader);
    struct cltape_token taken;
    return next && cltape_token_is(next, text) && take(reader, &taken);
}

static void end_argument(struct token_reader *reader, struct macro_call *call)
{
    size_t end = CLTAPE_ITEM_COUNT(&call->tokens, struct cltape_token);
    cltape_workspace_append(reader->workspace, &call->argument_ends, &end, sizeof end);
}

static void read_arguments(struct token_reader *reader, struct macro_call *call)
{
    const struct cltape_definition *definition = call->definition;
    struct cltape_token token;
    for (size_t nesting = 0; take(reader, &token);) {
        if (cltape_token_is(&token, "("))
            nesting++;
        else if (cltape_token_is(&token, ")") && nesting-- == 0)
            break;
        size_t number = CLTAPE_ITEM_COUNT(&call->argument_ends, size_t) + 1;
        bool takes_commas = definition->variadic && number == definition->parameters.count;
        if (nesting == 0 && !takes_commas && cltape_token_is(&token, ","))
            end_argument(reader, call);
        else
            emit(reader, &call->tokens, token);
    }
    end_argument(reader, call);
}

static struct cltape_tokens argument(const struct macro_call *call, size_t index)
{
    if (index >= CLTAPE_ITEM_COUNT(&call->argument_ends, size_t))
        return (struct cltape_tokens){0};
    const size_t *ends = CLTAPE_ITEMS(&call->argument_ends, size_t);
    return cltape_tokens_slice(cltape_tokens_in(&call->tokens), index ? ends[index - 1] : 0,
                               ends[index]);
}

/* Appends what the body's operand at `position` stands for. Returns the position after it. */
static size_t substitute_operand(struct token_reader *reader, const struct macro_call *call,
                                 size_t position, struct cltape_buffer *output)
{
    const struct cltape_definition *definition = call->definition;
    struct cltape_tokens body = definition->body;
    size_t parameter;

    if (cltape_tokens_have(body, position, "#") &&
        cltape_definition_parameter_at(definition, position + 1, &parameter)) {
        emit(reader, output, cltape_tokens_stringify(reader->workspace, argument(call, parameter)));
        return position + 2;
    }
    if (!cltape_definition_parameter_at(definition, position, &parameter)) {
        emit(reader, output, body.items[position]);
    } else if (cltape_tokens_have(body, position + 1, "##") ||
               (position > 0 && cltape_tokens_have(body, position - 1, "##"))) {
        struct cltape_tokens raw = argument(call, parameter);
        cltape_workspace_append(reader->workspace, output, raw.items,
                                raw.count * sizeof *raw.items);
    } else {
        expand(reader->expansion, argument(call, parameter), reader->depth + 1, output);
    }
    return position + 1;
}

/* Applies ## between the output's token at `right`, if there is one, and the one before it. */
static void paste_at(struct token_reader *reader, struct cltape_buffer *output, size_t right)
{
    struct cltape_token *tokens = CLTAPE_ITEMS(output, struct cltape_token);
    size_t count = CLTAPE_ITEM_COUNT(output, struct cltape_token);
    if (cltape_token_is(&tokens[right - 1], ",")) {
        /* GNU's `, ## __VA_ARGS__` joins nothing, but drops a comma that nothing follows. */
        if (right == count)
            output->size -= sizeof *tokens;
    } else if (right < count) {
        cltape_token_paste(reader->workspace, &tokens[right - 1], &tokens[right]);
        memmove(&tokens[right], &tokens[right + 1], (count - right - 1) * sizeof *tokens);
        output->size -= sizeof *tokens;
    }
}

/* Every operand is compared with the parameters' names. */
static size_t steps_per_operand(const struct cltape_definition *definition)
{
    size_t bytes = 0;
    for (size_t i = 0; i < definition->parameters.count; i++)
        bytes += sizeof(size_t) + definition->parameters.items[i].size;
    return 1 + bytes / CLTAPE_BYTES_PER_STEP;
}

static void substitute(struct token_reader *reader, const struct macro_call *call,
                       struct cltape_buffer *output)
{
    struct cltape_tokens body = call->definition->body;
    size_t cost = body.count ? steps_per_operand(call->definition) : 0;
    bool spaced = false;
    for (size_t i = 0; i < body.count && cltape_workspace_spend(reader->workspace, cost);) {
        size_t first = CLTAPE_ITEM_COUNT(output, struct cltape_token);
        spaced |= i > 0 && body.items[i].spaced;
        i = substitute_operand(reader, call, i, output);

        while (i + 1 < body.count && cltape_tokens_have(body, i, "##") &&
               cltape_workspace_spend(reader->workspace, cost)) {
            size_t right = CLTAPE_ITEM_COUNT(output, struct cltape_token);
            i = substitute_operand(reader, call, i + 1, output);
            if (right > first)
                paste_at(reader, output, right);
        }
        if (CLTAPE_ITEM_COUNT(output, struct cltape_token) > first) {
            CLTAPE_ITEMS(output, struct cltape_token)[first].spaced = spaced;
            spaced = false;
        }
    }
}

/* Puts the macro's replacement back on the stack, where it is read again. */
static void replace(struct token_reader *reader, struct cltape_macro *macro,
                    const struct cltape_definition *definition)
{
    struct macro_call call = {.definition = definition};
    struct cltape_buffer replacement = {0};
    if (definition->function_like)
        read_arguments(reader, &call);
    substitute(reader, &call, &replacement);
    macro->expanding = push(reader, (struct stack_item){.ended = macro});
    push_tokens(reader, cltape_tokens_in(&replacement));

    cltape_buffer_release(&replacement);
    cltape_buffer_release(&call.tokens);
    cltape_buffer_release(&call.argument_ends);
}

/* Replaces a macro's name, or returns false if the token stays. */
static bool expand_name(struct token_reader *reader, struct cltape_token *token)
{
    struct cltape_macro *macro = token->unexpandable ? NULL : macro_named(reader, token);
    if (!macro || cltape_token_is_has_include(token))
        return false;
    struct cltape_definition *definition = choose_definition(reader->expansion, macro);
    if (definition->kind == CLTAPE_DEFINITION_UNKNOWN) {
        token->kind = CLTAPE_TOKEN_UNKNOWN;
        reader->expansion->uses_unknown = true;
    }
    if (definition->kind != CLTAPE_DEFINITION_WRITTEN)
        return false;

    cltape_definition_parse(reader->workspace, definition);
    if (definition->function_like && !accept(reader, "("))
        return false;
    replace(reader, macro, definition);
    reader->space_owed = token->spaced;
    return true;
}

static struct cltape_token evaluate_defined(struct token_reader *reader)
{
    bool parenthesized = accept(reader, "(");
    struct cltape_token name;
    struct cltape_macro *macro = take(reader, &name) ? macro_named(reader, &name) : NULL;
    if (!macro || (parenthesized && !accept(reader, ")")))
        return (struct cltape_token){.text = "?", .size = 1, .kind = CLTAPE_TOKEN_UNKNOWN};

    const struct cltape_definition *definition = choose_definition(reader->expansion, macro);
    const char *value = definition->kind == CLTAPE_DEFINITION_NONE ? "0" : "1";
    return (struct cltape_token){.text = value, .size = 1, .kind = CLTAPE_TOKEN_NUMBER};
}

static void expand(struct cltape_expansion *expansion, struct cltape_tokens tokens, unsigned depth,
                   struct cltape_buffer *output)
{
    struct token_reader reader = {expansion, expansion->macros->workspace, .depth = depth};
    if (depth > MAX_ARGUMENT_DEPTH) {
        reader.workspace->incomplete = true;
        return;
    }
    push_tokens(&reader, tokens);
    for (struct cltape_token token; take(&reader, &token);) {
        if (expansion->is_condition && depth == 0 && cltape_token_is(&token, "defined"))
            emit(&reader, output, evaluate_defined(&reader));
        else if (!expand_name(&reader, &token))
            emit(&reader, output, token);
    }
    cltape_buffer_release(&reader.stack);
}

bool cltape_expansion_next(struct cltape_expansion *expansion, struct cltape_tokens *result)
{
    if (!next_variant(expansion))
        return false;
    expansion->result.size = 0;
    expansion->uses_unknown = false;
    expand(expansion, expansion->line, 0, &expansion->result);
    *result = cltape_tokens_in(&expansion->result);
    return cltape_workspace_spend(expansion->macros->workspace, 1);
}

void cltape_expansion_release(struct cltape_expansion *expansion)
{
    cltape_buffer_release(&expansion->choices);
    cltape_buffer_release(&expansion->result);
}
