#include "analysis/traces/range.h"

/* A *tie* forbids a cut just before a call. */
struct tie_finder {
    uint64_t calls;
    int64_t *changes; /* by call: how many ties begin there, less those that have ended */
    uint64_t open_calls, outermost;
    uint64_t dependent_write;    /* the last whose source a read had yet to fill */
    GHashTable *unset, *awaited; /* user events */
    GHashTable *preparing;       /* the threads that have sent what their next call takes */
    uint64_t *ends; /* by call: the last record before the next that is not that one's */
};

static void tie(struct tie_finder *finder, uint64_t first, uint64_t last)
{
    finder->changes[first]++;
    finder->changes[last + 1]--;
}

/* A replay makes a call when it ends, so one that others overlap cannot be the first. */
static void see_enter(struct tie_finder *finder, const struct cltape_call *call)
{
    if (!finder->open_calls++)
        finder->outermost = call->number;
    else
        tie(finder, finder->outermost, call->number);
    if (g_hash_table_size(finder->awaited) || call->flags & CLTAPE_CALL_REFUSED)
        tie(finder, call->number, call->number);
    const struct cltape_value *events = CLTAPE_ARG(call, event_list);
    for (size_t i = 0; i < cltape_value_length(events); i++)
        if (g_hash_table_contains(finder->unset, cltape_pointer(events->items[i].number)))
            g_hash_table_add(finder->awaited, cltape_pointer(events->items[i].number));
}

static void see_leave(struct tie_finder *finder, const struct cltape_call *call)
{
    finder->open_calls--;
    if (call->status != CL_SUCCESS)
        return;
    cltape_unset_user_events_follow(finder->unset, call);
    if (call->function->operation == CLTAPE_OP_SET_USER_EVENT)
        g_hash_table_remove(finder->awaited, cltape_pointer(CLTAPE_ARG_ID(call, event)));
}

static void see_contents(struct tie_finder *finder, const struct cltape_state *state,
                         const struct cltape_record *record)
{
    uint64_t owner =
        cltape_call_of_ticket(state->tickets, CLTAPE_FIELD(record, CONTENT_TICKET)->number);
    struct cltape_layout layout = cltape_record_layout(record);
    if (owner && record->type == CLTAPE_RECORD_INPUT &&
        cltape_content_size(record) < cltape_layout_size(&layout))
        finder->dependent_write = MIN(MAX(owner, state->calls), finder->calls);
    else if (owner && record->type == CLTAPE_RECORD_OUTPUT && owner < finder->dependent_write)
        tie(finder, owner + 1, finder->dependent_write);
}

static void see_record(struct tie_finder *finder, const struct cltape_state *state,
                       const struct cltape_record *record)
{
    enum cltape_record_type type = record->type;
    void *thread = cltape_pointer(record->thread);
    if (type == CLTAPE_RECORD_INPUT || type == CLTAPE_RECORD_INCLUDES)
        g_hash_table_add(finder->preparing, thread);
    else if (type == CLTAPE_RECORD_ENTER || type == CLTAPE_RECORD_LEAVE)
        g_hash_table_remove(finder->preparing, thread);
    if (type == CLTAPE_RECORD_ENTER)
        see_enter(finder, record->call);
    else if (type == CLTAPE_RECORD_LEAVE)
        see_leave(finder, record->call);
    else if (cltape_record_has_content(type))
        see_contents(finder, state, record);
    if (type != CLTAPE_RECORD_LEAVE && type != CLTAPE_RECORD_OUTPUT)
        return;
    finder->ends[state->calls] = state->position;
    if (g_hash_table_size(finder->preparing) && state->calls < finder->calls)
        tie(finder, state->calls + 1, state->calls + 1);
}

bool cltape_range_bounds_find(const struct cltape_prescan *prescan,
                              struct cltape_range_bounds *range, struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(prescan->path, CLTAPE_TRACK_TICKETS, error);
    g_autoptr(GHashTable) unset = g_hash_table_new(NULL, NULL),
                          awaited = g_hash_table_new(NULL, NULL),
                          preparing = g_hash_table_new(NULL, NULL);
    uint64_t calls = prescan->calls;
    g_autofree int64_t *ties = g_new0(int64_t, calls + 2);
    g_autofree uint64_t *ends = g_new0(uint64_t, calls + 1);
    struct tie_finder finder = {calls, ties, .unset = unset, awaited, preparing, ends};
    while (walk && cltape_walk_next(walk, error) && walk->state.calls <= calls)
        see_record(&finder, &walk->state, &walk->record);
    for (uint64_t call = 1; call <= calls; call++)
        ties[call] += ties[call - 1];
    while (range->first > 1 && ties[range->first])
        range->first--;
    while (range->last < calls && ties[range->last + 1])
        range->last++;
    range->last = MIN(range->last, calls);
    /* A range at the very beginning comes after the record of the process. */
    range->begin = MAX(ends[range->first - 1], 1) + 1;
    range->end = range->last < calls ? ends[range->last] : UINT64_MAX;
    return walk && !walk->failed;
}
