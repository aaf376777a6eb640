#include "model/graph/graph.h"

#include "common/extents.h"
#include "common/id_table.h"
#include "format/call/info.h"
#include "model/calls/memory.h"
#include "model/calls/objects.h"
#include "model/state/walk.h"

/* Beyond any object, and beyond any pointer that is not a mistake. */
static const uint64_t address_gap = UINT64_C(1) << 40, highest_address = UINT64_C(1) << 60;

struct argument {
    uint32_t setter;
    struct cltape_access touch;
};

/* What is needed only during the pass. */
struct pass {
    struct cltape_graph *graph;
    const struct cltape_state *state;
    const struct cltape_call *call;
    uint64_t position;
    GHashTable *changes;   /* an id table: the last call that made or changed each object */
    GHashTable *retains;   /* an id table: the last that retained it */
    GHashTable *arguments; /* kernel to an array of struct argument */
    GHashTable *commands;  /* command buffer to an array of cltape_access */
    GHashTable *queues;    /* command buffer to its own */
    GHashTable *builds;    /* program to the last call that began to build it */
    GHashTable *fetches;   /* program to the last call that fetched its binaries */
    struct cltape_extents
        lenders; /* memory of the driver's to the call that mapped or allocated it */
    struct cltape_extents allocations; /* to their ids */
};

const struct cltape_memory *cltape_graph_memory(const struct cltape_graph *graph, cltape_id object)
{
    return g_hash_table_lookup(graph->memories, cltape_pointer(object));
}

cltape_id cltape_graph_storage(const struct cltape_graph *graph, cltape_id object)
{
    /* An image of a sub-buffer of a buffer on an allocation is the longest chain. */
    for (int depth = 0; depth < 3 && cltape_graph_memory(graph, object) &&
                        cltape_graph_memory(graph, object)->parent;
         depth++)
        object = cltape_graph_memory(graph, object)->parent;
    return object;
}

static void link_calls(struct pass *pass, uint64_t call, uint64_t needed)
{
    struct cltape_edge edge = {(uint32_t)call, (uint32_t)needed};
    if (call && needed && call != needed)
        g_array_append_val(pass->graph->edges, edge);
}

static void need(struct pass *pass, uint64_t needed)
{
    link_calls(pass, pass->call->number, needed);
}

/* For a call that ends what an earlier one began. */
static void conclude(struct pass *pass, uint64_t earlier, bool is_vital)
{
    need(pass, earlier);
    if (is_vital || pass->call->number < pass->graph->horizon)
        link_calls(pass, earlier, pass->call->number);
}

static uint64_t label_at(const struct cltape_extents *extents, uint64_t address)
{
    return (uintptr_t)cltape_extents_get(extents, address, &(uint64_t){1});
}

static cltape_id ref_of(const struct pass *pass, const struct cltape_value *value)
{
    cltape_id id = cltape_kernel_arg_object(value);
    return value->type == CLTAPE_VALUE_ADDRESS ? label_at(&pass->allocations, value->number)
           : cltape_id_type(id) == CLTAPE_MEM  ? id
                                               : 0;
}

static void see_address(struct cltape_graph *graph, uint64_t address)
{
    if (address < highest_address)
        graph->free_address = MAX(graph->free_address, (address / address_gap + 2) * address_gap);
}

static void need_value(struct pass *pass, const struct cltape_value *value)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        need_value(pass, &value->items[i]);
    if (value->type == CLTAPE_VALUE_HANDLE)
        need(pass, cltape_id_table_get(pass->changes, value->number));
    if (value->type != CLTAPE_VALUE_ADDRESS)
        return;
    see_address(pass->graph, value->number);
    need(pass, label_at(&pass->lenders, value->number));
    if (pass->call->function->operation == CLTAPE_OP_FREE && pass->call->status == CL_SUCCESS)
        conclude(pass, label_at(&pass->lenders, value->number), false);
}

static void create(struct pass *pass, const struct cltape_value *value)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        create(pass, &value->items[i]);
    if (value->type == CLTAPE_VALUE_HANDLE) {
        cltape_id_table_set(pass->graph->creators, value->number, pass->call->number);
        cltape_id_table_set(pass->changes, value->number, pass->call->number);
    }
}

/* A wait list can do without an event. */
static void see_values(struct pass *pass)
{
    const struct cltape_call *call = pass->call;
    const struct cltape_function *function = call->function;
    for (size_t i = 0; i < function->parameter_count; i++) {
        if (!cltape_parameter_is_output(&function->parameters[i])) {
            if (&call->args[i] != CLTAPE_ARG(call, event_list) ||
                !CLTAPE_HAS(function, num_events_in_wait_list))
                need_value(pass, &call->args[i]);
        } else if (cltape_function_creates(function)) {
            create(pass, &call->args[i]);
        }
    }
    create(pass, &call->result);
    if (call->result.type == CLTAPE_VALUE_ADDRESS)
        see_address(pass->graph, call->result.number);
}

static GArray *list_for(GHashTable *table, cltape_id id, guint item_size)
{
    GArray *list = g_hash_table_lookup(table, cltape_pointer(id));
    if (!list)
        g_hash_table_insert(table, cltape_pointer(id), list = g_array_new(false, true, item_size));
    return list;
}

static GArray *arguments_of(struct pass *pass)
{
    return list_for(pass->arguments, CLTAPE_ARG_ID(pass->call, kernel), sizeof(struct argument));
}

static void touch(struct pass *pass, cltape_id object, bool writes)
{
    const struct cltape_call *call = pass->call;
    struct cltape_access touch = {(uint32_t)call->number, writes, object};
    bool is_kept_for_later =
        CLTAPE_HAS(call->function, command_buffer) && !cltape_function_enqueues(call->function);
    if (object)
        g_array_append_val(
            is_kept_for_later
                ? list_for(pass->commands, CLTAPE_ARG_ID(call, command_buffer), sizeof touch)
                : pass->graph->accesses,
            touch);
}

static void change(struct pass *pass, cltape_id object)
{
    if (object)
        cltape_id_table_set(pass->changes, object, pass->call->number);
}

static void see_argument(struct pass *pass)
{
    const struct cltape_call *call = pass->call;
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(pass->state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    uint64_t index = CLTAPE_ARG_NUMBER(call, arg_index);
    if (!kernel || index >= MAX(cltape_value_length(&kernel->kernel.parameters), UINT8_MAX))
        return;
    GArray *arguments = arguments_of(pass);
    cltape_id object = ref_of(pass, CLTAPE_ARG(call, arg_value));
    const struct cltape_memory *memory = cltape_graph_memory(pass->graph, object);
    bool is_read_only = cltape_info_is_read_only(cltape_state_parameter_of(pass->state, call)) ||
                        (memory && memory->flags & CL_MEM_READ_ONLY);
    g_array_set_size(arguments, MAX(arguments->len, (guint)index + 1));
    g_array_index(arguments, struct argument, index) =
        (struct argument){(uint32_t)call->number, {0, !is_read_only, object}};
}

static void use_arguments(struct pass *pass)
{
    const GArray *arguments = arguments_of(pass);
    bool launches = pass->call->function->operation == CLTAPE_OP_LAUNCH;
    for (guint i = 0; i < arguments->len; i++) {
        const struct argument *argument = &g_array_index(arguments, struct argument, i);
        need(pass, argument->setter);
        if (launches)
            touch(pass, argument->touch.object, argument->touch.writes);
    }
    if (!launches)
        g_hash_table_insert(pass->arguments, cltape_pointer(pass->call->result.number),
                            g_array_copy((GArray *)arguments));
}

static void see_transfer(struct pass *pass)
{
    const struct cltape_call *call = pass->call;
    enum cltape_operation operation = call->function->operation;
    bool only_maps_for_reading =
        operation == CLTAPE_OP_MAP && CLTAPE_ARG_NUMBER(call, map_flags) == CL_MAP_READ;
    touch(pass, ref_of(pass, CLTAPE_ARG(call, src)), false);
    touch(pass, ref_of(pass, CLTAPE_ARG(call, src_ptr)), false);
    touch(pass, ref_of(pass, CLTAPE_ARG(call, dst)), true);
    touch(pass, ref_of(pass, CLTAPE_ARG(call, memobj)),
          operation != CLTAPE_OP_READ && !only_maps_for_reading);
    touch(pass, ref_of(pass, CLTAPE_ARG(call, ptr)),
          operation != CLTAPE_OP_WRITE && !only_maps_for_reading);
    for (size_t i = 0;
         operation != CLTAPE_OP_COMMAND && i < cltape_value_length(CLTAPE_ARG(call, mem_objects));
         i++)
        touch(pass, ref_of(pass, CLTAPE_ARG_ITEM(call, mem_objects, i)), true);
}

static void run_command_buffer(struct pass *pass)
{
    const GArray *touches = list_for(pass->commands, CLTAPE_ARG_ID(pass->call, command_buffer),
                                     sizeof(struct cltape_access));
    for (guint i = 0; i < touches->len; i++)
        touch(pass, g_array_index(touches, struct cltape_access, i).object,
              g_array_index(touches, struct cltape_access, i).writes);
}

/* The program may use a mapping as the host's side of other transfers. */
static void see_mapping(struct pass *pass, const struct cltape_call *call)
{
    const struct cltape_memory *memory =
        cltape_graph_memory(pass->graph, CLTAPE_ARG_ID(call, memobj));
    struct cltape_layout layout;
    if (memory && !memory->address && cltape_call_host_layout(call, memory, &layout))
        cltape_extents_set(&pass->lenders, layout.start, cltape_layout_end(&layout),
                           cltape_pointer(call->number));
}

static void forget_lent(struct cltape_extents *extents, uint64_t address)
{
    uint64_t run = UINT64_MAX - address;
    if (cltape_extents_get(extents, address, &run))
        cltape_extents_set(extents, address, address + run, NULL);
}

static void see_end_of_loan(struct pass *pass)
{
    const struct cltape_call *call = pass->call;
    if (call->function->operation == CLTAPE_OP_UNMAP)
        conclude(pass, cltape_number_for(pass->graph->tickets, call->ticket), false);
    if (call->function->operation == CLTAPE_OP_UNMAP &&
        label_at(&pass->allocations, CLTAPE_ARG_NUMBER(call, ptr)))
        return;
    const struct cltape_value *list = CLTAPE_ARG(call, svm_pointers);
    for (size_t i = 0; i <= cltape_value_length(list); i++) {
        uint64_t address = (i ? &list->items[i - 1] : CLTAPE_ARG(call, ptr))->number;
        forget_lent(&pass->lenders, address);
        forget_lent(&pass->allocations, address);
    }
}

/* Waits and signals must stay in step. */
static void see_semaphores(struct pass *pass)
{
    const struct cltape_value *list = CLTAPE_ARG(pass->call, sema_objects);
    for (size_t i = 0; i < cltape_value_length(list); i++) {
        conclude(pass, cltape_id_table_get(pass->changes, list->items[i].number), true);
        change(pass, list->items[i].number);
    }
}

/* Without any release, or with all retains before it, no count falls to 0 earlier than it did. */
static void see_reference(struct pass *pass)
{
    cltape_id object = cltape_value_id(&pass->call->args[0]);
    need(pass, cltape_id_table_get(pass->retains, object));
    if (pass->call->function->operation == CLTAPE_OP_RETAIN)
        cltape_id_table_set(pass->retains, object, pass->call->number);
}

static void see_success(struct pass *pass, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    switch (operation) {
    case CLTAPE_OP_SET_ARG:
        see_argument(pass);
        break;
    case CLTAPE_OP_RETAIN:
    case CLTAPE_OP_RELEASE:
        see_reference(pass);
        break;
    case CLTAPE_OP_SET_USER_EVENT:
        conclude(pass, cltape_id_table_get(pass->graph->creators, CLTAPE_ARG_ID(call, event)),
                 true);
        break;
    case CLTAPE_OP_MAP:
        see_mapping(pass, call);
        break;
    case CLTAPE_OP_UNMAP:
    case CLTAPE_OP_FREE:
        see_end_of_loan(pass);
        break;
    case CLTAPE_OP_QUERY:
        if (CLTAPE_ARG_NUMBER(call, param_name) == CL_PROGRAM_BINARIES &&
            CLTAPE_ARG(call, param_value)->type)
            cltape_number_set(pass->fetches, CLTAPE_ARG_ID(call, program), call->number);
        break;
    case CLTAPE_OP_SET_EXEC_INFO:
    case CLTAPE_OP_SET_QUEUE_PROPERTY:
        change(pass, cltape_value_id(&call->args[0]));
        break;
    default:
        if (operation == CLTAPE_OP_PLAIN)
            change(pass, CLTAPE_ARG_ID(call, program));
        if (!cltape_function_enqueues(call->function))
            change(pass, CLTAPE_ARG_ID(call, command_buffer));
        see_semaphores(pass);
    }
}

static void see_queue(struct pass *pass, const struct cltape_call *call)
{
    struct cltape_graph *graph = pass->graph;
    cltape_id queue = CLTAPE_ARG_ID(call, command_queue),
              listed = cltape_value_id(CLTAPE_ARG_ITEM(call, queues, 0));
    queue = queue    ? queue
            : listed ? listed
                     : cltape_number_for(pass->queues, CLTAPE_ARG_ID(call, command_buffer));
    if (cltape_id_type(cltape_value_id(&call->result)) == CLTAPE_COMMAND_BUFFER)
        cltape_number_set(pass->queues, call->result.number, queue);
    if (cltape_function_enqueues(call->function))
        cltape_graph_node(graph, call->number)->queue = queue;
    if (cltape_queue_properties_of(call) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE &&
        (call->function->operation == CLTAPE_OP_CREATE_QUEUE ||
         call->function->operation == CLTAPE_OP_SET_QUEUE_PROPERTY))
        g_hash_table_add(graph->out_of_order, cltape_pointer(queue ? queue : call->result.number));
}

static void see_leave(struct pass *pass, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    see_values(pass);
    see_queue(pass, call);
    if (operation == CLTAPE_OP_LAUNCH ||
        (operation == CLTAPE_OP_CREATE_KERNEL && CLTAPE_HAS(call->function, kernel)))
        use_arguments(pass);
    else if (operation == CLTAPE_OP_RUN_COMMAND_BUFFER)
        run_command_buffer(pass);
    else if (CLTAPE_HAS(call->function, command_queue))
        see_transfer(pass);
    if (operation == CLTAPE_OP_BUILD)
        change(pass, CLTAPE_ARG_ID(call, program));
    if (call->status == CL_SUCCESS)
        see_success(pass, call);
}

static void see_enter(struct pass *pass, const struct cltape_call *call)
{
    struct cltape_graph *graph = pass->graph;
    struct cltape_node node = {.function = cltape_function_lasting(call->function)};
    graph->calls = call->number;
    g_array_append_val(graph->nodes, node);
    graph->free_ticket = MAX(graph->free_ticket, call->ticket + 1);
    if (call->ticket && !cltape_number_for(graph->tickets, call->ticket))
        cltape_number_set(graph->tickets, call->ticket, call->number);
    if (call->function->operation == CLTAPE_OP_BUILD) {
        cltape_number_set(pass->builds, CLTAPE_ARG_ID(call, program), call->number);
        /* Its callback may use the program before it returns. */
        need(pass, cltape_id_table_get(pass->changes, CLTAPE_ARG_ID(call, program)));
        change(pass, CLTAPE_ARG_ID(call, program));
    }
    cltape_graph_node(graph, call->number)->has_input =
        call->ticket && CLTAPE_HAS(call->function, ptr) &&
        (call->function->operation == CLTAPE_OP_WRITE ||
         call->function->operation == CLTAPE_OP_CREATE_MEM);
}

static void see_memory(struct pass *pass, const struct cltape_record *record)
{
    struct cltape_memory *memory = g_new(struct cltape_memory, 1);
    *memory = cltape_record_memory(record);
    g_hash_table_insert(pass->graph->memories, cltape_pointer(memory->id), memory);
    if (cltape_id_type(memory->id) != CLTAPE_ALLOCATION) {
        memory->parent =
            memory->parent ? memory->parent : label_at(&pass->allocations, memory->address);
    } else if (pass->call && memory->address < memory->address + memory->size) {
        pass->graph->has_allocations = true;
        cltape_id_table_set(pass->graph->creators, memory->id, pass->call->number);
        cltape_extents_set(&pass->lenders, memory->address, memory->address + memory->size,
                           cltape_pointer(pass->call->number));
        cltape_extents_set(&pass->allocations, memory->address, memory->address + memory->size,
                           cltape_pointer(memory->id));
    }
}

/* That of a link is not known by its program until the link has returned. */
static void see_build(struct pass *pass, const struct cltape_record *record)
{
    cltape_id program = CLTAPE_FIELD(record, BUILD_PROGRAM)->number;
    uint64_t call = cltape_number_for(pass->builds, program);
    call = call ? call : cltape_id_table_get(pass->graph->creators, program);
    cltape_number_set(pass->graph->builders, pass->position,
                      call ? call : cltape_number_for(pass->builds, 0));
}

static void see(struct pass *pass, const struct cltape_record *record)
{
    pass->position++;
    pass->call = record->call;
    if (record->type == CLTAPE_RECORD_ENTER)
        see_enter(pass, record->call);
    else if (record->type == CLTAPE_RECORD_LEAVE)
        see_leave(pass, record->call);
    else if (record->type == CLTAPE_RECORD_MEMORY)
        see_memory(pass, record);
    else if (record->type == CLTAPE_RECORD_BUILD)
        see_build(pass, record);
    else if (record->type == CLTAPE_RECORD_BINARY && record->call &&
             CLTAPE_FIELD(record, BINARY_ORIGIN)->number)
        need(pass, cltape_number_for(pass->fetches, CLTAPE_FIELD(record, BINARY_ORIGIN)->number));
}

static void follow(struct cltape_graph *graph, struct cltape_walk *walk, struct cltape_error *error)
{
    g_autoptr(GHashTable) changes = cltape_id_table_new();
    g_autoptr(GHashTable) retains = cltape_id_table_new();
    g_autoptr(GHashTable) arguments =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) commands =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) queues = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) fetches = g_hash_table_new(NULL, NULL);
    struct pass pass = {graph,   &walk->state, .changes = changes,
                        retains, arguments,    commands,
                        queues,  builds,       fetches};
    while (cltape_walk_next(walk, error))
        see(&pass, &walk->record);
    cltape_extents_clear(&pass.lenders);
    cltape_extents_clear(&pass.allocations);
}

struct cltape_graph *cltape_graph_create(const char *trace, uint64_t horizon,
                                         struct cltape_error *error)
{
    struct cltape_walk *walk = cltape_walk_open(trace, error);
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
        .memories = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .tickets = g_hash_table_new(NULL, NULL),
        .builders = g_hash_table_new(NULL, NULL),
        .out_of_order = g_hash_table_new(NULL, NULL),
        .free_ticket = 1,
        .free_address = address_gap,
    };
    follow(graph, walk, error);
    bool has_failed = walk->failed;
    cltape_walk_close(walk);
    return has_failed ? NULL : g_steal_pointer(&graph);
}

void cltape_graph_destroy(struct cltape_graph *graph)
{
    GHashTable *tables[] = {graph->creators, graph->memories, graph->tickets, graph->builders,
                            graph->out_of_order};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_array_unref(graph->nodes);
    g_array_unref(graph->edges);
    g_array_unref(graph->accesses);
    g_free(graph->path);
    g_free(graph);
}
