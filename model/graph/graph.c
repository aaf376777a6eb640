#include "model/graph/graph.h"

#include "common/id_table.h"

/* No object is as large as the gap, and a pointer above the highest address is a mistake. */
static const uint64_t address_gap = UINT64_C(1) << 40, highest_address = UINT64_C(1) << 60;

struct graph_builder {
    struct cltape_graph *graph;
    const struct cltape_state *state;
    const struct cltape_call *call; /* of the latest record */
    GHashTable *changes; /* an id table: the last call that made or changed each object */
    GHashTable *retains; /* an id table: the last call that retained it */
    GHashTable *fetches; /* an id table: the last call that fetched a program's binaries */
};

static void link_calls(struct graph_builder *builder, uint64_t call, uint64_t needed)
{
    struct cltape_edge edge = {(uint32_t)call, (uint32_t)needed};
    if (call && needed && call != needed)
        g_array_append_val(builder->graph->edges, edge);
}

static void need(struct graph_builder *builder, uint64_t needed)
{
    link_calls(builder, builder->call->number, needed);
}

/* Ties a call to the earlier one whose work it ends. Unless that end is vital, the earlier call
 * needs it only before the horizon. */
static void conclude(struct graph_builder *builder, uint64_t earlier, bool is_vital)
{
    need(builder, earlier);
    if (is_vital || builder->call->number < builder->graph->horizon)
        link_calls(builder, earlier, builder->call->number);
}

static void change(struct graph_builder *builder, cltape_id object)
{
    if (object)
        cltape_id_table_set(builder->changes, object, builder->call->number);
}

static void create(void *context, const struct cltape_call *call, cltape_id object)
{
    struct graph_builder *builder = context;
    cltape_id_table_set(builder->graph->creators, object, call->number);
    change(builder, object);
}

static void see_address(struct cltape_graph *graph, uint64_t address)
{
    if (address < highest_address)
        graph->free_address = MAX(graph->free_address, (address / address_gap + 2) * address_gap);
}

/* An address needs the call that allocated or mapped it, if the memory is the driver's. */
static void need_address(struct graph_builder *builder, const struct cltape_value *address)
{
    const struct cltape_call *call = builder->call;
    cltape_id allocation = cltape_memory_behind(&builder->state->objects, call, address);
    const struct cltape_open_mapping *mapping =
        cltape_mapping_at(&builder->state->transfers, address->number);
    uint64_t allocator = cltape_id_table_get(builder->graph->creators, allocation);
    see_address(builder->graph, address->number);
    if (call->function->operation == CLTAPE_OP_FREE && call->status == CL_SUCCESS)
        conclude(builder, allocator, false);
    else
        need(builder, allocation || !mapping ? allocator : mapping->call);
}

static void need_value(struct graph_builder *builder, const struct cltape_value *value)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        need_value(builder, &value->items[i]);
    if (value->type == CLTAPE_VALUE_HANDLE)
        need(builder, cltape_id_table_get(builder->changes, value->number));
    if (value->type == CLTAPE_VALUE_ADDRESS)
        need_address(builder, value);
}

/* A wait list needs none of its events: a cut takes out those that are missing. */
static void need_inputs(struct graph_builder *builder, const struct cltape_call *call)
{
    const struct cltape_function *function = call->function;
    const struct cltape_value *wait_list =
        CLTAPE_HAS(function, num_events_in_wait_list) ? CLTAPE_ARG(call, event_list) : NULL;
    for (size_t i = 0; i < function->parameter_count; i++)
        if (!cltape_parameter_is_output(&function->parameters[i]) && &call->args[i] != wait_list)
            need_value(builder, &call->args[i]);

    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(builder->state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    bool takes_arguments =
        function->operation == CLTAPE_OP_LAUNCH || function->operation == CLTAPE_OP_CREATE_KERNEL;
    for (size_t i = 0; kernel && takes_arguments && i < kernel->kernel.argument_count; i++)
        need(builder, kernel->kernel.arguments[i].set_by);
}

/* A semaphore's waits and signals must stay in step, so each needs the next. */
static void see_semaphores(struct graph_builder *builder)
{
    const struct cltape_value *list = CLTAPE_ARG(builder->call, sema_objects);
    for (size_t i = 0; i < cltape_value_length(list); i++) {
        conclude(builder, cltape_id_table_get(builder->changes, list->items[i].number), true);
        change(builder, list->items[i].number);
    }
}

/* A release needs all the retains before it, so that no count falls to 0 earlier than it did. */
static void see_reference(struct graph_builder *builder, const struct cltape_call *call)
{
    cltape_id object = cltape_value_id(&call->args[0]);
    need(builder, cltape_id_table_get(builder->retains, object));
    if (call->function->operation == CLTAPE_OP_RETAIN)
        cltape_id_table_set(builder->retains, object, call->number);
}

static void see_success(struct graph_builder *builder, const struct cltape_call *call)
{
    const struct cltape_graph *graph = builder->graph;
    switch (call->function->operation) {
    case CLTAPE_OP_RETAIN:
    case CLTAPE_OP_RELEASE:
        see_reference(builder, call);
        break;
    case CLTAPE_OP_SET_USER_EVENT:
        conclude(builder, cltape_id_table_get(graph->creators, CLTAPE_ARG_ID(call, event)), true);
        break;
    case CLTAPE_OP_UNMAP:
        conclude(builder, cltape_call_of_ticket(graph->tickets, call->ticket), false);
        break;
    case CLTAPE_OP_QUERY:
        if (CLTAPE_ARG_NUMBER(call, param_name) == CL_PROGRAM_BINARIES &&
            CLTAPE_ARG(call, param_value)->type)
            cltape_id_table_set(builder->fetches, CLTAPE_ARG_ID(call, program), call->number);
        break;
    case CLTAPE_OP_SET_EXEC_INFO:
    case CLTAPE_OP_SET_QUEUE_PROPERTY:
        change(builder, cltape_value_id(&call->args[0]));
        break;
    default:
        if (call->function->operation == CLTAPE_OP_PLAIN)
            change(builder, CLTAPE_ARG_ID(call, program));
        if (!cltape_function_enqueues(call->function))
            change(builder, CLTAPE_ARG_ID(call, command_buffer));
        see_semaphores(builder);
    }
}

static void see_command(struct graph_builder *builder, const struct cltape_call *call)
{
    struct cltape_graph *graph = builder->graph;
    cltape_id id = cltape_queue_of(&builder->state->objects, call);
    const struct cltape_recorded_object *queue = CLTAPE_FIND(builder->state, QUEUE, id);
    cltape_graph_node(graph, call->number)->queue = id;
    if (queue && queue->queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        g_hash_table_add(graph->out_of_order, cltape_pointer(id));
    cltape_accesses_of(&builder->state->objects, call, graph->accesses);
}

static void see_leave(struct graph_builder *builder, const struct cltape_call *call)
{
    need_inputs(builder, call);
    if (cltape_function_creates(call->function))
        cltape_call_visit_outputs(call, create, builder);
    if (call->result.type == CLTAPE_VALUE_ADDRESS)
        see_address(builder->graph, call->result.number);
    if (cltape_function_enqueues(call->function))
        see_command(builder, call);
    if (call->function->operation == CLTAPE_OP_BUILD)
        change(builder, CLTAPE_ARG_ID(call, program));
    if (call->status == CL_SUCCESS)
        see_success(builder, call);
}

static void see_enter(struct graph_builder *builder, const struct cltape_call *call)
{
    struct cltape_graph *graph = builder->graph;
    enum cltape_operation operation = call->function->operation;
    struct cltape_node node = {
        .function = cltape_function_lasting(call->function),
        .has_input = call->ticket && CLTAPE_HAS(call->function, ptr) &&
                     (operation == CLTAPE_OP_WRITE || operation == CLTAPE_OP_CREATE_MEM),
    };
    graph->calls = call->number;
    g_array_append_val(graph->nodes, node);
    graph->free_ticket = MAX(graph->free_ticket, call->ticket + 1);
    if (operation == CLTAPE_OP_BUILD) {
        /* Its callback may use the program before it returns. */
        need(builder, cltape_id_table_get(builder->changes, CLTAPE_ARG_ID(call, program)));
        change(builder, CLTAPE_ARG_ID(call, program));
    }
}

static void see_build(void *data, void *graph)
{
    const struct cltape_build *build = data;
    for (guint i = 0; i < build->results->len; i++)
        cltape_number_set(((struct cltape_graph *)graph)->builders,
                          ((struct cltape_build_result *)build->results->pdata[i])->position,
                          build->call);
}

static void see(struct graph_builder *builder, const struct cltape_record *record)
{
    const struct cltape_call *call = builder->call = record->call;
    cltape_id memory = record->type == CLTAPE_RECORD_MEMORY ? cltape_record_memory(record).id : 0;
    if (record->type == CLTAPE_RECORD_ENTER) {
        see_enter(builder, call);
    } else if (record->type == CLTAPE_RECORD_LEAVE) {
        see_leave(builder, call);
    } else if (call && cltape_id_type(memory) == CLTAPE_ALLOCATION) {
        builder->graph->has_allocations = true;
        create(builder, call, memory);
    } else if (call && record->type == CLTAPE_RECORD_BINARY) {
        need(builder,
             cltape_id_table_get(builder->fetches, CLTAPE_FIELD(record, BINARY_ORIGIN)->number));
    }
    if (builder->state->builds.finished)
        see_build(builder->state->builds.finished, builder->graph);
}

static void fill(struct cltape_graph *graph, struct cltape_walk *walk, struct cltape_error *error)
{
    g_autoptr(GHashTable) changes = cltape_id_table_new();
    g_autoptr(GHashTable) retains = cltape_id_table_new();
    g_autoptr(GHashTable) fetches = cltape_id_table_new();
    struct graph_builder builder = {graph, &walk->state, NULL, changes, retains, fetches};
    while (cltape_walk_next(walk, error))
        see(&builder, &walk->record);
    g_ptr_array_foreach(walk->state.builds.running, see_build, graph);
    graph->memory = g_steal_pointer(&walk->state.objects.descriptions);
}

struct cltape_graph *cltape_graph_create(const char *trace, uint64_t horizon,
                                         struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(
        trace,
        CLTAPE_TRACK_RELEASED_MEMORY | CLTAPE_TRACK_RELEASED_KERNELS | CLTAPE_TRACK_TICKETS |
            CLTAPE_TRACK_BUILDS | CLTAPE_TRACK_ARGUMENTS | CLTAPE_TRACK_TRANSFERS,
        error);
    if (!walk)
        return NULL;
    g_autoptr(cltape_graph) graph = g_new(struct cltape_graph, 1);
    *graph = (struct cltape_graph){
        .path = g_strdup(trace),
        .horizon = horizon,
        .nodes = g_array_set_size(g_array_new(false, true, sizeof(struct cltape_node)), 1),
        .edges = g_array_new(false, false, sizeof(struct cltape_edge)),
        .accesses = g_array_new(false, false, sizeof(struct cltape_access)),
        .creators = cltape_id_table_new(),
        .tickets = g_hash_table_ref(walk->state.tickets),
        .builders = g_hash_table_new(NULL, NULL),
        .out_of_order = g_hash_table_new(NULL, NULL),
        .free_ticket = 1,
        .free_address = address_gap,
    };
    fill(graph, walk, error);
    return walk->failed ? NULL : g_steal_pointer(&graph);
}

void cltape_graph_destroy(struct cltape_graph *graph)
{
    GHashTable *tables[] = {graph->creators, graph->tickets, graph->builders, graph->out_of_order};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    cltape_memory_table_destroy(graph->memory);
    g_array_unref(graph->nodes);
    g_array_unref(graph->edges);
    g_array_unref(graph->accesses);
    g_free(graph->path);
    g_free(graph);
}

bool *cltape_selection_through(const struct cltape_graph *graph, uint64_t last)
{
    bool *calls = g_new0(bool, graph->calls + 1);
    memset(calls + 1, true, MIN(last, graph->calls));
    return calls;
}

/* Nearly all edges lead backwards, so one sweep in the right direction does nearly all. */
static void spread(const struct cltape_graph *graph, bool *calls, bool adds)
{
    guint count = graph->edges->len;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (guint i = 0; i < count; i++) {
            struct cltape_edge edge =
                g_array_index(graph->edges, struct cltape_edge, adds ? count - 1 - i : i);
            if (calls[edge.call] && !calls[edge.needed]) {
                calls[adds ? edge.needed : edge.call] = adds;
                has_changed = true;
            }
        }
    }
}

void cltape_selection_complete(const struct cltape_graph *graph, bool *calls)
{
    spread(graph, calls, true);
}

void cltape_selection_prune(const struct cltape_graph *graph, bool *calls)
{
    spread(graph, calls, false);
}

/* A kernel may follow a pointer from any allocation to any other, so they all count as one. */
static void *storage_key(const struct cltape_graph *graph, const struct cltape_access *access)
{
    cltape_id storage = cltape_memory_table_storage(graph->memory, access->object);
    return cltape_pointer(cltape_id_type(storage) == CLTAPE_ALLOCATION ? CLTAPE_ALLOCATION
                                                                       : storage);
}

void cltape_selection_slice(const struct cltape_graph *graph, bool *calls, uint64_t call)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    const struct cltape_access *accesses = (const void *)graph->accesses->data;
    calls[call] = true;
    for (guint end = graph->accesses->len, begin; end > 0; end = begin) {
        bool *is_kept = &calls[accesses[end - 1].call];
        for (begin = end; begin > 0 && accesses[begin - 1].call == accesses[end - 1].call; begin--)
            *is_kept |= accesses[begin - 1].writes &&
                        g_hash_table_contains(wanted, storage_key(graph, &accesses[begin - 1]));
        for (guint i = begin; *is_kept && i < end; i++)
            g_hash_table_add(wanted, storage_key(graph, &accesses[i]));
    }
}

void cltape_selection_add_allocations(const struct cltape_graph *graph, bool *calls, uint64_t last)
{
    for (uint64_t call = 1; call <= last; call++)
        calls[call] |= cltape_graph_node(graph, call)->function->operation == CLTAPE_OP_ALLOCATE;
}
