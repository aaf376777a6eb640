#include "recorder/includes/macros.h"

/* These lists say which names an OpenCL compiler may define by itself. The first holds even for a
 * name that looks like an include guard, as M_PI_H does. */
static const char *const certain_prefixes[] = {"M_", "POCL_", "_OPENCL_H_", "_OPENCL_BASE_H_"};

static const char *const guard_suffixes[] = {"_H",   "_HH",  "_HPP",      "_CL",    "_CLH", "_CUH",
                                             "_INC", "_INL", "_INCLUDED", "_GUARD", "_h",   "_cl"};

static const char *const prefixes[] = {
    /* The language and its extensions */
    "_", "cl_", "cles_", "CL_", "CLK_", "as_", "FP_FAST_", "FP_ILOGB", "FLT_", "DBL_", "HALF_DIG",
    "HALF_EPSILON", "HALF_MANT_DIG", "HALF_MAX", "HALF_MIN", "HALF_RADIX", "HUGE_VAL",
    /* Implementations */
    "CLANG_", "CLC_", "IMG_RO_", "IMG_RW_", "IMG_WO_", "LLVM_", "NV_CL_", "SPIR_"};

static const char *const exact_names[] = {
    /* The language */
    "ATOMIC_FLAG_INIT", "ATOMIC_VAR_INIT", "CHAR_BIT", "CHAR_MAX", "CHAR_MIN", "INFINITY",
    "INT_MAX", "INT_MIN", "LONG_MAX", "LONG_MIN", "MAXFLOAT", "MAX_WORK_DIM", "NAN", "NULL",
    "SCHAR_MAX", "SCHAR_MIN", "SHRT_MAX", "SHRT_MIN", "UCHAR_MAX", "UINT_MAX", "ULONG_MAX",
    "USHRT_MAX", "kernel_exec",
    /* Implementations */
    "INTTYPE", "inline", "printf"};

static bool has_prefix(const struct cltape_token *name, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(list[i]);
        if (name->size >= size && memcmp(name->text, list[i], size) == 0)
            return true;
    }
    return false;
}

/* Programs like to take their guards from the reserved names: _BLUR_H, __BLUR_CL__. Doubting
 * such a guard would put every definition under it in doubt too. */
static bool looks_like_guard(const struct cltape_token *name)
{
    size_t end = name->size;
    while (end > 0 && name->text[end - 1] == '_')
        end--;
    for (size_t i = 0; i < CLTAPE_COUNT_OF(guard_suffixes); i++) {
        size_t size = strlen(guard_suffixes[i]);
        if (end > size && memcmp(name->text + end - size, guard_suffixes[i], size) == 0)
            return true;
    }
    return false;
}

static bool may_be_predefined(const struct cltape_token *name)
{
    if (has_prefix(name, certain_prefixes, CLTAPE_COUNT_OF(certain_prefixes)))
        return true;
    if (has_prefix(name, prefixes, CLTAPE_COUNT_OF(prefixes)))
        return !looks_like_guard(name);
    for (size_t i = 0; i < CLTAPE_COUNT_OF(exact_names); i++) {
        if (cltape_token_is(name, exact_names[i]))
            return true;
    }
    return false;
}

struct cltape_definition *cltape_definition_create(struct cltape_workspace *workspace,
                                                   struct cltape_lexer line)
{
    struct cltape_token name;
    if (!cltape_lexer_next(workspace, &line, false, &name) || name.kind != CLTAPE_TOKEN_IDENTIFIER)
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

struct macro_state {
    struct cltape_macro *macro;
    struct cltape_candidates candidates;
};

struct open_fork {
    size_t history_start;
    size_t outcomes_start;
};

void cltape_macros_init(struct cltape_macros *macros, struct cltape_workspace *workspace)
{
    *macros = (struct cltape_macros){.workspace = workspace,
                                     .version = 1,
                                     .none.kind = CLTAPE_DEFINITION_NONE,
                                     .unknown.kind = CLTAPE_DEFINITION_UNKNOWN,
                                     .none_and_unknown = {&macros->none, &macros->unknown}};
}

void cltape_macros_release(struct cltape_macros *macros)
{
    cltape_buffer_release(&macros->history);
    cltape_buffer_release(&macros->outcomes);
    cltape_buffer_release(&macros->forks);
}

static struct cltape_candidates undefined(struct cltape_macros *macros)
{
    return (struct cltape_candidates){&macros->none_and_unknown[0], 1};
}

static struct cltape_candidates defined_by_driver(struct cltape_macros *macros)
{
    return (struct cltape_candidates){&macros->none_and_unknown[1], 1};
}

static struct cltape_candidates initial_candidates(struct cltape_macros *macros,
                                                   const struct cltape_token *name)
{
    if (cltape_token_is_has_include(name))
        return defined_by_driver(macros);
    if (may_be_predefined(name))
        return (struct cltape_candidates){macros->none_and_unknown, 2};
    return undefined(macros);
}

static bool contains(struct cltape_candidates set, const struct cltape_definition *definition)
{
    for (size_t i = 0; i < set.count; i++) {
        if (set.items[i] == definition)
            return true;
    }
    return false;
}

static size_t count_missing(struct cltape_candidates set, struct cltape_candidates wanted)
{
    size_t missing = 0;
    for (size_t i = 0; i < wanted.count; i++)
        missing += !contains(set, wanted.items[i]);
    return missing;
}

static struct cltape_candidates unite(struct cltape_macros *macros, struct cltape_candidates first,
                                      struct cltape_candidates second)
{
    size_t count = first.count + count_missing(first, second);
    if (!cltape_workspace_spend(macros->workspace, count) || count == first.count)
        return first;
    if (count > CLTAPE_MAX_CANDIDATES) /* too many to tell apart, so it may be anything */
        return (struct cltape_candidates){macros->none_and_unknown, 2};

    struct cltape_definition **items =
        cltape_workspace_alloc(macros->workspace, count * sizeof *items);
    if (!items)
        return first;
    for (count = 0; count < first.count; count++)
        items[count] = first.items[count];
    for (size_t i = 0; i < second.count; i++) {
        if (!contains(first, second.items[i]))
            items[count++] = second.items[i];
    }
    return (struct cltape_candidates){items, count};
}

static void assign(struct cltape_macros *macros, struct cltape_macro *macro,
                   struct cltape_candidates candidates)
{
    struct macro_state old = {macro, macro->candidates};
    if (old.candidates.count == candidates.count && !count_missing(old.candidates, candidates))
        return;
    if (cltape_workspace_append(macros->workspace, &macros->history, &old, sizeof old)) {
        macro->candidates = candidates;
        macros->version++;
    }
}

static void widen(struct cltape_macros *macros, struct macro_state other)
{
    assign(macros, other.macro, unite(macros, other.macro->candidates, other.candidates));
}

static struct cltape_macro *add_macro(struct cltape_macros *macros,
                                      struct cltape_candidates candidates)
{
    struct cltape_macro *macro = cltape_workspace_alloc(macros->workspace, sizeof *macro);
    if (macro)
        macro->candidates = candidates;
    return macro;
}

struct cltape_macro *cltape_macros_find(struct cltape_macros *macros,
                                        const struct cltape_token *name)
{
    void **slot = cltape_table_slot(macros->workspace, &macros->by_name, name->text, name->size);
    if (slot && !*slot)
        *slot = add_macro(macros, initial_candidates(macros, name));
    return slot ? *slot : NULL;
}

struct cltape_macro *cltape_macros_add_guard(struct cltape_macros *macros)
{
    struct cltape_macro *guard = add_macro(macros, undefined(macros));
    if (guard)
        guard->is_guard = true;
    return guard;
}

void cltape_macros_define_guard(struct cltape_macros *macros, struct cltape_macro *guard)
{
    assign(macros, guard, defined_by_driver(macros));
}

void cltape_macros_define(struct cltape_macros *macros, struct cltape_definition *definition)
{
    struct cltape_macro *macro = cltape_macros_find(macros, &definition->name);
    struct cltape_definition **only = cltape_workspace_alloc(macros->workspace, sizeof *only);
    if (macro && only) {
        *only = definition;
        assign(macros, macro, (struct cltape_candidates){only, 1});
    }
}

void cltape_macros_undefine(struct cltape_macros *macros, const struct cltape_token *name)
{
    struct cltape_macro *macro = cltape_macros_find(macros, name);
    if (macro)
        assign(macros, macro, undefined(macros));
}

/* A stack would have to follow forks. Instead, a pop may bring back anything ever pushed. */
void cltape_macros_push(struct cltape_macros *macros, const struct cltape_token *name)
{
    struct cltape_macro *macro = cltape_macros_find(macros, name);
    if (macro)
        macro->pushed = unite(macros, macro->pushed, macro->candidates);
}

void cltape_macros_pop(struct cltape_macros *macros, const struct cltape_token *name)
{
    struct cltape_macro *macro = cltape_macros_find(macros, name);
    if (macro)
        widen(macros, (struct macro_state){macro, macro->pushed});
}

void cltape_macros_narrow(struct cltape_macros *macros, struct cltape_macro *macro, uint64_t kept)
{
    struct cltape_definition **items =
        cltape_workspace_alloc(macros->workspace, macro->candidates.count * sizeof *items);
    size_t count = 0;
    for (size_t i = 0; items && i < macro->candidates.count; i++) {
        if (kept >> i & 1)
            items[count++] = macro->candidates.items[i];
    }
    if (count)
        assign(macros, macro, (struct cltape_candidates){items, count});
}

void cltape_macros_fork(struct cltape_macros *macros)
{
    struct open_fork fork = {CLTAPE_ITEM_COUNT(&macros->history, struct macro_state),
                             CLTAPE_ITEM_COUNT(&macros->outcomes, struct macro_state)};
    cltape_workspace_append(macros->workspace, &macros->forks, &fork, sizeof fork);
}

/* Pays for a pass over the changes since the innermost fork. */
static bool begin_pass(struct cltape_macros *macros, struct open_fork *fork)
{
    if (!macros->workspace->steps_left)
        return false; /* the fork may not have been stored */
    size_t depth = CLTAPE_ITEM_COUNT(&macros->forks, struct open_fork);
    *fork = CLTAPE_ITEMS(&macros->forks, struct open_fork)[depth - 1];
    macros->pass++;
    size_t changes = CLTAPE_ITEM_COUNT(&macros->history, struct macro_state) - fork->history_start;
    return cltape_workspace_spend(macros->workspace, changes);
}

static bool is_new_to_pass(const struct cltape_macros *macros, struct cltape_macro *macro)
{
    bool is_new = macro->last_pass != macros->pass;
    macro->last_pass = macros->pass;
    return is_new;
}

void cltape_macros_switch(struct cltape_macros *macros)
{
    struct open_fork fork;
    if (!begin_pass(macros, &fork))
        return;
    for (size_t i = CLTAPE_ITEM_COUNT(&macros->history, struct macro_state);
         i > fork.history_start;) {
        struct macro_state old = CLTAPE_ITEMS(&macros->history, struct macro_state)[--i];
        struct macro_state outcome = {old.macro, old.macro->candidates};
        if (is_new_to_pass(macros, old.macro))
            cltape_workspace_append(macros->workspace, &macros->outcomes, &outcome, sizeof outcome);
        old.macro->candidates = old.candidates;
        macros->version++;
    }
    macros->history.size = fork.history_start * sizeof(struct macro_state);
}

void cltape_macros_join(struct cltape_macros *macros)
{
    struct open_fork fork;
    if (!begin_pass(macros, &fork))
        return;
    size_t history_end = CLTAPE_ITEM_COUNT(&macros->history, struct macro_state);
    size_t outcomes_end = CLTAPE_ITEM_COUNT(&macros->outcomes, struct macro_state);

    for (size_t i = fork.outcomes_start; i < outcomes_end; i++) {
        struct macro_state outcome = CLTAPE_ITEMS(&macros->outcomes, struct macro_state)[i];
        outcome.macro->last_pass = macros->pass;
        widen(macros, outcome);
    }
    /* What only the second way changed, the first way left as it was at the fork. */
    for (size_t i = fork.history_start; i < history_end; i++) {
        struct macro_state at_fork = CLTAPE_ITEMS(&macros->history, struct macro_state)[i];
        if (is_new_to_pass(macros, at_fork.macro))
            widen(macros, at_fork);
    }
    macros->outcomes.size = fork.outcomes_start * sizeof(struct macro_state);
    macros->forks.size -= sizeof fork;
}

static uint64_t select_defined(struct cltape_candidates set)
{
    uint64_t selected = 0;
    for (size_t i = 0; i < set.count; i++)
        selected |= (uint64_t)(set.items[i]->kind != CLTAPE_DEFINITION_NONE) << i;
    return selected;
}

void cltape_macros_assume_nested_guards(struct cltape_macros *macros)
{
    struct open_fork fork;
    if (!begin_pass(macros, &fork))
        return;
    size_t outcomes_end = CLTAPE_ITEM_COUNT(&macros->outcomes, struct macro_state);
    for (size_t i = fork.outcomes_start; i < outcomes_end; i++) {
        struct macro_state outcome = CLTAPE_ITEMS(&macros->outcomes, struct macro_state)[i];
        if (outcome.macro->is_guard && !contains(outcome.candidates, &macros->none))
            cltape_macros_narrow(macros, outcome.macro, select_defined(outcome.macro->candidates));
    }
}
