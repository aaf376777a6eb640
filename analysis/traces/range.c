#include "analysis/traces/range.h"

#include "common/id_table.h"

/* A *tie* forbids a cut just before a call. */
struct tie_finder {
    const struct cltape_graph *graph;
    int64_t *changes; /* by call: how many ties begin there, less those that have ended */
    uint64_t open_calls, outermost;
    uint64_t dependent_write;    /* the last whose source a read had yet to fill */
    GHashTable *unset, *awaited; /* user events */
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

static void see_contents(struct tie_finder *finder, const struct cltape_record *record,
                         uint64_t calls)
{
    uint64_t owner =
        cltape_call_of_ticket(finder->graph->tickets, CLTAPE_FIELD(record, CONTENT_TICKET)->number);
    struct cltape_layout layout = cltape_record_layout(record);
    if (owner && record->type == CLTAPE_RECORD_INPUT &&
        cltape_content_size(record) < cltape_layout_size(&layout))
        finder->dependent_write = MIN(MAX(owner, calls), finder->graph->calls);
    else if (owner && record->type == CLTAPE_RECORD_OUTPUT && owner < finder->dependent_write)
        tie(finder, owner + 1, finder->dependent_write);
}

static bool find_bounds(const struct cltape_graph *graph, struct cltape_range_plan *range,
                        struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(graph->path, 0, error);
    g_autoptr(GHashTable) unset = g_hash_table_new(NULL, NULL),
                          awaited = g_hash_table_new(NULL, NULL);
    g_autofree int64_t *ties = g_new0(int64_t, graph->calls + 2);
    g_autofree uint64_t *ends =
        g_new0(uint64_t, graph->calls + 1); /* the last LEAVE before the next call */
    struct tie_finder finder = {graph, ties, .unset = unset, awaited};
    while (walk && cltape_walk_next(walk, error)) {
        const struct cltape_record *record = &walk->record;
        if (record->type == CLTAPE_RECORD_ENTER) {
            see_enter(&finder, record->call);
        } else if (record->type == CLTAPE_RECORD_LEAVE) {
            see_leave(&finder, record->call);
            ends[walk->state.calls] = walk->state.position;
        } else if (cltape_record_has_content(record->type)) {
            see_contents(&finder, record, walk->state.calls);
        }
    }
    for (uint64_t call = 1; call <= graph->calls; call++)
        ties[call] += ties[call - 1];
    while (range->first > 1 && ties[range->first])
        range->first--;
    while (range->last < graph->calls && ties[range->last + 1])
        range->last++;
    range->begin = ends[range->first - 1] + 1;
    range->end = range->last < graph->calls ? ends[range->last] : UINT64_MAX;
    return walk && !walk->failed;
}

/* Every command before the range becomes a marker, apart from open mappings and what keeps a
 * semaphore's state. */
static void choose_markers(struct cltape_graph *graph, const struct cltape_state *state,
                           struct cltape_range_plan *range)
{
    for (uint64_t call = 1; call < range->first; call++) {
        const struct cltape_node *node = cltape_graph_node(graph, call);
        range->markers[call] = node->queue && !CLTAPE_HAS(node->function, sema_objects);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->transfers.mappings);
    for (void *mapping; g_hash_table_iter_next(&each, NULL, &mapping);)
        range->markers[((const struct cltape_open_mapping *)mapping)->call] = false;
    guint kept = 0;
    for (guint i = 0; i < graph->edges->len; i++) {
        struct cltape_edge edge = g_array_index(graph->edges, struct cltape_edge, i);
        if (!range->markers[edge.call] ||
            edge.needed ==
                cltape_id_table_get(graph->creators, cltape_graph_node(graph, edge.call)->queue))
            g_array_index(graph->edges, struct cltape_edge, kept++) = edge;
    }
    g_array_set_size(graph->edges, kept);
}

static bool only_counts_or_frees(const struct cltape_node *node)
{
    enum cltape_operation operation = node->function->operation;
    return operation == CLTAPE_OP_RETAIN || operation == CLTAPE_OP_RELEASE ||
           (operation == CLTAPE_OP_FREE && !node->queue);
}

/* An object is not made only to be released. A free needs a context too, which says nothing about
 * its allocation. */
static void select_releases(const struct cltape_graph *graph, struct cltape_range_plan *range)
{
    for (guint i = 0; i < graph->edges->len; i++) {
        struct cltape_edge edge = g_array_index(graph->edges, struct cltape_edge, i);
        if (edge.call >= range->first && edge.call <= range->last && range->calls[edge.needed] &&
            cltape_graph_node(graph, edge.needed)->function->operation != CLTAPE_OP_CREATE_CONTEXT)
            range->calls[edge.call] = true;
    }
    cltape_selection_complete(graph, range->calls);
}

/* A kernel may follow a pointer into any allocation. */
static void select_calls(const struct cltape_graph *graph, const GPtrArray *held,
                         struct cltape_range_plan *range)
{
    bool launches = false, does_more = false;
    for (uint64_t call = range->first; call <= range->last; call++) {
        const struct cltape_node *node = cltape_graph_node(graph, call);
        range->calls[call] = !only_counts_or_frees(node);
        does_more |= range->calls[call];
        launches |= node->function->operation == CLTAPE_OP_LAUNCH ||
                    node->function->operation == CLTAPE_OP_RUN_COMMAND_BUFFER;
    }
    for (uint64_t call = range->first; !does_more && call <= range->last; call++)
        range->calls[call] = true;
    for (guint i = 0; launches && i < held->len; i++) {
        cltape_id id = ((const struct cltape_recorded_object *)held->pdata[i])->id;
        range->calls[cltape_id_table_get(graph->creators, id)] |=
            cltape_id_type(id) == CLTAPE_ALLOCATION;
    }
    cltape_selection_complete(graph, range->calls);
    select_releases(graph, range);
}

static bool is_held(const struct cltape_state *state, cltape_id id)
{
    const struct cltape_recorded_object *object =
        cltape_held_object(&state->objects, cltape_id_type(id), id);
    return object && !object->released_by;
}

/* An object gets the snapshot in the place of its parent, if the program has released that.
 * `first_queues` has a queue for each context. */
static void list_objects(const struct cltape_graph *graph, const struct cltape_state *state,
                         const GPtrArray *held, GHashTable *first_queues,
                         struct cltape_range_plan *range)
{
    for (guint i = 0; i < held->len; i++) {
        const struct cltape_recorded_object *object = held->pdata[i];
        enum cltape_object_type type = cltape_id_type(object->id);
        if ((type != CLTAPE_MEM && type != CLTAPE_ALLOCATION) ||
            !range->calls[cltape_id_table_get(graph->creators, object->id)])
            continue;
        cltape_id storage = cltape_memory_table_storage(graph->memory, object->id),
                  queue = cltape_number_for(first_queues, object->context);
        bool needs_queue = !cltape_graph_can_fill_at_creation(graph, object->id);
        if ((storage != object->id && is_held(state, storage)) || (needs_queue && !queue))
            continue;
        g_array_append_val(range->objects, object->id);
        if (needs_queue) {
            cltape_number_set(range->queues, object->id, queue);
            range->calls[cltape_id_table_get(graph->creators, queue)] = true;
        }
    }
    cltape_selection_complete(graph, range->calls);
}

static bool plan_opening(struct cltape_graph *graph, struct cltape_range_plan *range,
                         struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(graph->path, CLTAPE_TRACK_TRANSFERS, error);
    g_autoptr(GHashTable) first_queues = g_hash_table_new(NULL, NULL);
    while (walk && walk->state.position + 1 < range->begin && cltape_walk_next(walk, error)) {
        const struct cltape_call *call = walk->record.call;
        if (walk->record.type == CLTAPE_RECORD_LEAVE &&
            call->function->operation == CLTAPE_OP_CREATE_QUEUE &&
            !(cltape_queue_properties_of(call) & CL_QUEUE_ON_DEVICE) &&
            !cltape_number_for(first_queues, CLTAPE_ARG_ID(call, context)))
            cltape_number_set(first_queues, CLTAPE_ARG_ID(call, context),
                              cltape_value_id(&call->result));
    }
    if (!walk || walk->failed)
        return false;
    g_autoptr(GPtrArray) held = cltape_held_objects(&walk->state.objects);
    for (guint i = held->len; i-- > 0;)
        if (!is_held(&walk->state, ((const struct cltape_recorded_object *)held->pdata[i])->id))
            g_ptr_array_remove_index(held, i);
    choose_markers(graph, &walk->state, range);
    select_calls(graph, held, range);
    list_objects(graph, &walk->state, held, first_queues, range);
    return true;
}

struct cltape_range_plan *cltape_range_plan_create(struct cltape_graph *graph, uint64_t first,
                                                   uint64_t last, struct cltape_error *error)
{
    g_autoptr(cltape_range_plan) range = g_new(struct cltape_range_plan, 1);
    *range = (struct cltape_range_plan){first,
                                        MIN(last, graph->calls),
                                        .calls = cltape_selection_through(graph, 0),
                                        cltape_selection_through(graph, 0),
                                        g_array_new(false, false, sizeof(cltape_id)),
                                        g_hash_table_new(NULL, NULL)};
    return find_bounds(graph, range, error) && plan_opening(graph, range, error)
               ? g_steal_pointer(&range)
               : NULL;
}

void cltape_range_plan_destroy(struct cltape_range_plan *range)
{
    g_free(range->calls);
    g_free(range->markers);
    g_array_unref(range->objects);
    g_hash_table_unref(range->queues);
    g_free(range);
}
