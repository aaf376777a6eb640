#include "model/state/order.h"

/* An in-order queue keeps to one of a clock's first entries. The commands of out-of-order queues
 * take turns at the others. */
enum {
    QUEUE_ENTRIES = 16,
    ENTRY_COUNT = 64
};

struct vector_clock {
    uint32_t times[ENTRY_COUNT];
};

/* This also stands for a user event, and for all commands of an out-of-order queue together. It is
 * reference-counted. */
struct cltape_ordered_command {
    struct vector_clock clock;
    struct cltape_order_stamp stamp; /* its time is 0 until it is ready */
    unsigned awaited;                /* how many of those that it follows are not ready */
    GPtrArray *followers;            /* that await it, or NULL */
    void *data;
};

struct queue_order {
    struct cltape_ordered_command *all, *barrier; /* either may be NULL */
};

struct cltape_command_order {
    cltape_ready_function ready;
    void *context;
    GDestroyNotify destroy;
    struct vector_clock host; /* what the program knows to be complete */
    uint32_t time, turns;
    GHashTable *queues, *events; /* by id */
    GHashTable *callbacks;       /* the event's command, by the ticket of the registering call */
    GHashTable *unready;         /* the set of such commands, which owns their followers and data */
    bool is_lost;                /* the program has used an order that is not followed here */
};

static void destroy_queue(void *data)
{
    struct queue_order *queue = data;
    g_clear_pointer(&queue->all, g_rc_box_release);
    g_clear_pointer(&queue->barrier, g_rc_box_release);
    g_free(queue);
}

struct cltape_command_order *cltape_command_order_create(cltape_ready_function ready, void *context,
                                                         GDestroyNotify destroy)
{
    struct cltape_command_order *order = g_new(struct cltape_command_order, 1);
    *order = (struct cltape_command_order){
        .ready = ready,
        .context = context,
        .destroy = destroy,
        .queues = g_hash_table_new_full(NULL, NULL, NULL, destroy_queue),
        .events = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release),
        .callbacks = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release),
        .unready = g_hash_table_new_full(NULL, NULL, g_rc_box_release, NULL),
    };
    return order;
}

void cltape_command_order_destroy(struct cltape_command_order *order)
{
    GHashTableIter unready;
    g_hash_table_iter_init(&unready, order->unready);
    for (void *key; g_hash_table_iter_next(&unready, &key, NULL);) {
        struct cltape_ordered_command *command = key;
        g_clear_pointer(&command->followers, g_ptr_array_unref);
        g_clear_pointer(&command->data, order->destroy);
    }
    GHashTable *tables[] = {order->queues, order->events, order->callbacks, order->unready};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(order);
}

struct cltape_order_stamp cltape_command_stamp(const struct cltape_ordered_command *command)
{
    return command->stamp;
}

bool cltape_command_follows(const struct cltape_ordered_command *command,
                            struct cltape_order_stamp earlier)
{
    return command->clock.times[earlier.entry] >= earlier.time;
}

static void join(struct vector_clock *clock, const struct vector_clock *other)
{
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        clock->times[i] = MAX(clock->times[i], other->times[i]);
}

static void set_to_now(const struct cltape_command_order *order, struct vector_clock *clock)
{
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        clock->times[i] = order->time;
}

static void learn_all(struct cltape_command_order *order)
{
    set_to_now(order, &order->host);
}

/* The program has seen a command complete. NULL is one that is not known. */
static void learn(struct cltape_command_order *order, const struct cltape_ordered_command *command)
{
    if (command && !command->awaited)
        join(&order->host, &command->clock);
    else
        learn_all(order);
}

/* The new command awaits its creator, who ends that with `release`. Only one with an `entry` below
 * ENTRY_COUNT appears in clocks. The reference is the caller's. */
static struct cltape_ordered_command *begin(struct cltape_command_order *order, unsigned entry)
{
    struct cltape_ordered_command *command = g_rc_box_new0(struct cltape_ordered_command);
    command->stamp.entry = entry;
    command->awaited = 1;
    g_hash_table_add(order->unready, g_rc_box_acquire(command));
    return command;
}

static void follow(struct cltape_ordered_command *command, struct cltape_ordered_command *earlier)
{
    if (earlier && !earlier->awaited) {
        join(&command->clock, &earlier->clock);
    } else if (earlier) {
        earlier->followers = earlier->followers ? earlier->followers : g_ptr_array_new();
        g_ptr_array_add(earlier->followers, command);
        command->awaited++;
    }
}

static void make_ready(struct cltape_command_order *order, struct cltape_ordered_command *command)
{
    join(&command->clock, &order->host);
    command->stamp.time = ++order->time;
    if (command->data && order->is_lost)
        g_clear_pointer(&command->data, order->destroy);
    else if (command->data)
        order->ready(order->context, command, g_steal_pointer(&command->data));
    if (command->stamp.entry < ENTRY_COUNT)
        command->clock.times[command->stamp.entry] = command->stamp.time;
}

/* A chain of followers may be too long for recursion. */
static void release(struct cltape_command_order *order, struct cltape_ordered_command *first)
{
    GQueue ready = G_QUEUE_INIT;
    for (struct cltape_ordered_command *command = --first->awaited ? NULL : first; command;
         command = g_queue_pop_head(&ready)) {
        make_ready(order, command);
        g_autoptr(GPtrArray) followers = g_steal_pointer(&command->followers);
        for (guint i = 0; followers && i < followers->len; i++) {
            struct cltape_ordered_command *follower = followers->pdata[i];
            join(&follower->clock, &command->clock);
            if (!--follower->awaited)
                g_queue_push_tail(&ready, follower);
        }
        g_hash_table_remove(order->unready, command);
    }
}

/* Takes over a reference. */
static void replace(struct cltape_ordered_command **place, struct cltape_ordered_command *command)
{
    g_clear_pointer(place, g_rc_box_release);
    *place = command;
}

static struct cltape_ordered_command *event_of(const struct cltape_command_order *order,
                                               const struct cltape_value *event)
{
    return g_hash_table_lookup(order->events, cltape_pointer(cltape_value_id(event)));
}

static struct queue_order *queue_of(struct cltape_command_order *order, cltape_id id)
{
    if (!g_hash_table_contains(order->queues, cltape_pointer(id)))
        g_hash_table_insert(order->queues, cltape_pointer(id), g_new0(struct queue_order, 1));
    return g_hash_table_lookup(order->queues, cltape_pointer(id));
}

static void follow_events(struct cltape_command_order *order,
                          struct cltape_ordered_command *command, const struct cltape_value *events)
{
    for (size_t i = 0; i < cltape_value_length(events); i++) {
        struct cltape_ordered_command *earlier = event_of(order, &events->items[i]);
        if (!earlier)
            learn_all(order);
        follow(command, earlier);
    }
}

static void add_to_all(struct cltape_command_order *order, struct queue_order *queue,
                       struct cltape_ordered_command *command)
{
    struct cltape_ordered_command *all = begin(order, ENTRY_COUNT);
    follow(all, queue->all);
    follow(all, command);
    release(order, all);
    replace(&queue->all, all);
}

static void see_command(struct cltape_command_order *order, const struct cltape_state *state,
                        const struct cltape_call *call, void *data)
{
    enum cltape_operation operation = call->function->operation;
    cltape_id id = cltape_queue_of(&state->objects, call);
    const struct cltape_recorded_object *object = CLTAPE_FIND(state, QUEUE, id);
    bool is_in_order =
        !object || !(object->queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const struct cltape_value *events = CLTAPE_ARG(call, event_list);
    bool awaits_all =
        is_in_order || ((operation == CLTAPE_OP_MARKER || operation == CLTAPE_OP_BARRIER) &&
                        !cltape_value_length(events));
    struct queue_order *queue = queue_of(order, id);
    struct cltape_ordered_command *command =
        begin(order, is_in_order ? (unsigned)(cltape_id_serial(id) % QUEUE_ENTRIES)
                                 : QUEUE_ENTRIES + order->turns++ % (ENTRY_COUNT - QUEUE_ENTRIES));
    command->data = data;
    /* The calls that were made while this one was open may have come before it or after. */
    if (state->calls > call->number)
        set_to_now(order, &command->clock);
    follow(command, awaits_all ? queue->all : queue->barrier);
    follow_events(order, command, events);
    release(order, command);

    if (awaits_all)
        replace(&queue->all, g_rc_box_acquire(command));
    else
        add_to_all(order, queue, command);
    if (operation == CLTAPE_OP_BARRIER)
        replace(&queue->barrier, g_rc_box_acquire(command));
    if (CLTAPE_ARG_ID(call, event))
        g_hash_table_insert(order->events, cltape_pointer(CLTAPE_ARG_ID(call, event)),
                            g_rc_box_acquire(command));
    if (cltape_call_is_blocking(call))
        learn(order, command);
    /* Intel returns from a blocking write that a user event still holds back. */
    order->is_lost |= cltape_call_is_blocking(call) && command->awaited;
    g_rc_box_release(command);
}

/* These calls may order commands by other means: another API, or several queues at once. */
static bool may_await_anything(const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    return operation == CLTAPE_OP_ACQUIRE_FOREIGN || operation == CLTAPE_OP_NATIVE_KERNEL ||
           operation == CLTAPE_OP_RUN_COMMAND_BUFFER || operation == CLTAPE_OP_SET_QUEUE_PROPERTY ||
           operation == CLTAPE_OP_UNKNOWN || call->function->id == CLTAPE_ID_clMemBlockingFreeINTEL;
}

/* With semaphores or atomics in shared memory, a command may wait for one that is enqueued later.
 */
static bool hides_order(const struct cltape_call *call)
{
    return CLTAPE_HAS(call->function, sema_objects) ||
           (call->function->operation == CLTAPE_OP_ALLOCATE &&
            CLTAPE_ARG_NUMBER(call, flags) & CL_MEM_SVM_ATOMICS);
}

static void see_return(struct cltape_command_order *order, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    const struct cltape_value *events = CLTAPE_ARG(call, event_list);
    for (size_t i = 0; operation == CLTAPE_OP_WAIT && i < cltape_value_length(events); i++)
        learn(order, event_of(order, &events->items[i]));
    const struct queue_order *finished =
        operation == CLTAPE_OP_FINISH ? queue_of(order, CLTAPE_ARG_ID(call, command_queue)) : NULL;
    if (finished && finished->all)
        learn(order, finished->all);
    /* A command that is running shows that all before it are complete. */
    if (cltape_call_seen_status(call) <= CL_RUNNING ||
        call->function->id == CLTAPE_ID_clGetEventProfilingInfo)
        learn(order, event_of(order, CLTAPE_ARG(call, event)));
    if (operation == CLTAPE_OP_CREATE_USER_EVENT && cltape_value_id(&call->result))
        g_hash_table_insert(order->events, cltape_pointer(call->result.number),
                            begin(order, ENTRY_COUNT));
    if (may_await_anything(call))
        learn_all(order);
    order->is_lost |= hides_order(call);
}

/* Others may see the effects of these calls before they return. */
static void see_enter(struct cltape_command_order *order, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    if (operation != CLTAPE_OP_SET_CALLBACK && operation != CLTAPE_OP_SET_USER_EVENT)
        return;
    struct cltape_ordered_command *command = event_of(order, CLTAPE_ARG(call, event));
    cl_int status = (cl_int)CLTAPE_ARG_NUMBER(call, execution_status);
    if (command && operation == CLTAPE_OP_SET_CALLBACK) {
        g_hash_table_insert(order->callbacks, cltape_pointer(call->ticket),
                            g_rc_box_acquire(command));
    } else if (command && command->awaited && command->stamp.entry == ENTRY_COUNT &&
               status <= CL_COMPLETE) {
        /* After an error, which commands still run is up to the driver. */
        order->is_lost |= status < CL_COMPLETE;
        release(order, command);
    }
}

/* Any other callback than an event's, such as a destructor's, may also show that commands ended. */
static void see_callback(struct cltape_command_order *order, const struct cltape_record *record)
{
    void *ticket = cltape_pointer(CLTAPE_FIELD(record, CALLBACK_TICKET)->number);
    if ((cl_int)CLTAPE_FIELD(record, CALLBACK_STATUS)->number <= CL_RUNNING)
        learn(order, g_hash_table_lookup(order->callbacks, ticket));
    g_hash_table_remove(order->callbacks, ticket);
}

void cltape_command_order_follow(struct cltape_command_order *order,
                                 const struct cltape_state *state,
                                 const struct cltape_record *record, void *data)
{
    const struct cltape_call *call = record->call;
    if (record->type == CLTAPE_RECORD_ENTER)
        see_enter(order, call);
    if (record->type == CLTAPE_RECORD_CALLBACK)
        see_callback(order, record);
    if (record->type != CLTAPE_RECORD_LEAVE)
        return;
    if (cltape_function_enqueues(call->function) && cltape_call_succeeded(call))
        see_command(order, state, call, data);
    if (cltape_call_succeeded(call))
        see_return(order, call);
    order->is_lost |= call->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    for (guint i = 0; i < state->objects.released->len; i++) {
        const struct cltape_recorded_object *object = state->objects.released->pdata[i];
        g_hash_table_remove(order->events, cltape_pointer(object->id));
    }
}
