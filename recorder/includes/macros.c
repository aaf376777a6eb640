#include "recorder/includes/macros.h"

#include "recorder/includes/predefined.h"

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
    if (cltape_may_be_predefined(name))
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
