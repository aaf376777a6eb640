/* Follows the records before a cut. */
#include "model/composing/opening.h"

#include "model/composing/kept.h"
#include "model/composing/uploads.h"

static void destroy_object(void *data)
{
    struct cltape_kept_object *object = data;
    g_ptr_array_unref(object->history);
    g_clear_pointer(&object->settings, g_hash_table_unref);
    g_free(object->memory);
    g_free(object);
}

static void destroy_records(void *records)
{
    cltape_buffer_release(records);
    g_free(records);
}

struct cltape_opening *cltape_opening_create(void)
{
    struct cltape_opening *opening = g_new(struct cltape_opening, 1);
    *opening = (struct cltape_opening){
        .objects = g_hash_table_new_full(NULL, NULL, NULL, destroy_object),
        .doubts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .loose = g_hash_table_new_full(NULL, NULL, NULL, destroy_records),
        .preludes = g_hash_table_new_full(NULL, NULL, NULL, destroy_records),
        .sequels = g_hash_table_new_full(NULL, NULL, NULL, destroy_records),
        .mapped = g_hash_table_new(NULL, NULL),
    };
    cltape_held_back_init(&opening->held_back);
    return opening;
}

void cltape_opening_destroy(struct cltape_opening *opening)
{
    GHashTable *tables[] = {opening->objects,  opening->doubts,  opening->loose,
                            opening->preludes, opening->sequels, opening->mapped};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    cltape_held_back_release(&opening->held_back);
    cltape_buffer_release(&opening->general);
    g_free(opening);
}

/* A call that has returned, while it is being followed. */
struct returned_call {
    struct cltape_opening *opening;
    const struct cltape_state *state;
    const struct cltape_call *call;
    struct cltape_kept_call *kept; /* for the objects that it makes */
};

static void list_object(void *kept, cltape_id id)
{
    cltape_buffer_append(&((struct cltape_kept_call *)kept)->objects, &id, sizeof id);
}

static void append_records(struct cltape_kept_call *kept, GHashTable *table, uint64_t key)
{
    const struct cltape_buffer *records =
        g_hash_table_size(table) ? g_hash_table_lookup(table, cltape_pointer(key)) : NULL;
    if (!records)
        return;
    cltape_buffer_append(&kept->encoded, records->data, records->size);
    g_hash_table_remove(table, cltape_pointer(key));
}

/* Keeps `call` in the place of the one that has returned, with that one's records unless another
 * has taken them. */
static struct cltape_kept_call *keep(const struct returned_call *returned,
                                     const struct cltape_call *call)
{
    struct cltape_opening *opening = returned->opening;
    struct cltape_kept_call *kept = g_rc_box_new(struct cltape_kept_call);
    *kept = (struct cltape_kept_call){call->function, returned->call->number,
                                      .rank = ++opening->last_rank};
    append_records(kept, opening->preludes, returned->call->number);
    cltape_kept_call_encode(&kept->encoded, call);
    append_records(kept, opening->loose, returned->call->thread);
    cltape_kept_visit_arguments(opening, returned->state, call, list_object, kept);
    return kept;
}

static void add_to_history(const struct returned_call *returned, cltape_id id,
                           const struct cltape_call *call)
{
    struct cltape_kept_object *object = cltape_kept_object(returned->opening, id);
    if (object)
        g_ptr_array_add(object->history, keep(returned, call));
}

/* Undoes the setting if `call` is NULL. */
static void set(const struct returned_call *returned, cltape_id id, void *key,
                const struct cltape_call *call)
{
    struct cltape_kept_object *object = cltape_kept_object(returned->opening, id);
    if (!object)
        return;
    if (!object->settings)
        object->settings = g_hash_table_new_full(NULL, NULL, NULL, cltape_kept_call_unref);
    if (call)
        g_hash_table_insert(object->settings, key, keep(returned, call));
    else
        g_hash_table_remove(object->settings, key);
}

static void describe(const struct returned_call *returned, struct cltape_kept_object *object)
{
    const struct cltape_object_tracker *objects = &returned->state->objects;
    enum cltape_object_type type = cltape_id_type(object->id);
    const struct cltape_recorded_object *held = cltape_held_object(objects, type, object->id);
    if (!held)
        return;
    object->context = held->context;
    object->is_implicit = type == CLTAPE_ALLOCATION ||
                          (type == CLTAPE_QUEUE && held->queue.properties & CL_QUEUE_ON_DEVICE);
    if (type == CLTAPE_MEM || type == CLTAPE_ALLOCATION)
        object->memory = g_memdup2(&held->memory, sizeof held->memory);
    if (type == CLTAPE_MEM) {
        const struct cltape_recorded_object *allocation =
            cltape_allocation_at(objects, held->memory.address);
        object->storage = allocation ? allocation->id : held->memory.parent;
    }
    struct cltape_kept_object *context = cltape_kept_object(returned->opening, held->context);
    if (type == CLTAPE_QUEUE && !object->is_implicit && context &&
        !CLTAPE_FIND(returned->state, QUEUE, context->queue))
        context->queue = object->id;
}

static void add_object(void *context, G_GNUC_UNUSED const struct cltape_call *call, cltape_id id)
{
    const struct returned_call *returned = context;
    struct cltape_kept_object *object = g_new(struct cltape_kept_object, 1);
    *object =
        (struct cltape_kept_object){id, .history = g_ptr_array_new_full(1, cltape_kept_call_unref)};
    g_ptr_array_add(object->history, g_rc_box_acquire(returned->kept));
    g_hash_table_insert(returned->opening->objects, cltape_pointer(id), object);
    describe(returned, object);
}

/* An object's first contents do not matter any more, but its place in the host's memory does. */
static void see_creation(struct returned_call *returned)
{
    struct cltape_call call = *returned->call;
    struct cltape_arena arena = {0};
    if (call.function->operation == CLTAPE_OP_CREATE_MEM) {
        call.ticket = 0;
        if (CLTAPE_ARG_NUMBER(&call, flags) & CL_MEM_COPY_HOST_PTR)
            cltape_creation_set_host_ptr(&arena, &call, 0);
    }
    returned->kept = keep(returned, &call);
    const struct cltape_recorded_object *allocation =
        call.function->operation == CLTAPE_OP_ALLOCATE
            ? cltape_allocation_at(&returned->state->objects, call.result.number)
            : NULL;
    if (allocation)
        add_object(returned, &call, allocation->id);
    cltape_call_visit_outputs(&call, add_object, returned);
    cltape_kept_call_unref(returned->kept);
    cltape_arena_release(&arena);
}

/* Keeps a kernel's arguments as they are now, for its clone or for a command buffer. */
static void pass_arguments(const struct returned_call *returned, cltape_id heir)
{
    cltape_id source = CLTAPE_ARG_ID(returned->call, kernel);
    const struct cltape_kept_object *kernel = cltape_kept_object(returned->opening, source);
    if (!kernel || !kernel->settings || source == heir)
        return;
    GHashTableIter settings;
    g_hash_table_iter_init(&settings, kernel->settings);
    for (void *key, *kept; g_hash_table_iter_next(&settings, &key, &kept);) {
        struct cltape_cursor encoded =
            cltape_kept_records(&((struct cltape_kept_call *)kept)->encoded);
        struct cltape_arena arena = {0};
        struct cltape_record record;
        cltape_kept_record_decode(&encoded, &arena, &record);
        struct cltape_call call = cltape_kept_call_decode(&record);
        if (cltape_id_type(heir) == CLTAPE_KERNEL) {
            CLTAPE_SET_ARG(&call, kernel, cltape_handle(heir));
            set(returned, heir, key, &call);
        } else {
            add_to_history(returned, heir, &call);
        }
        cltape_arena_release(&arena);
    }
}

/* Returns a command that waits for no event and gives none. */
static struct cltape_call detach(struct cltape_call call)
{
    CLTAPE_SET_ARG(&call, num_events_in_wait_list, cltape_number(0));
    CLTAPE_SET_ARG(&call, event_list, cltape_null);
    CLTAPE_SET_ARG(&call, event, cltape_null);
    CLTAPE_SET_ARG(&call, blocking, cltape_number(CL_TRUE));
    return call;
}

static void see_mapping(const struct returned_call *returned)
{
    struct cltape_call call = detach(*returned->call);
    GHashTable *mapped = returned->opening->mapped;
    void *ticket = cltape_pointer(call.ticket);
    if (call.function->operation == CLTAPE_OP_UNMAP) {
        set(returned, (uintptr_t)g_hash_table_lookup(mapped, ticket), ticket, NULL);
        g_hash_table_remove(mapped, ticket);
        return;
    }
    cltape_id object = cltape_memory_behind(
        &returned->state->objects, &call,
        CLTAPE_HAS(call.function, memobj) ? CLTAPE_ARG(&call, memobj) : CLTAPE_ARG(&call, ptr));
    set(returned, object, ticket, &call);
    g_hash_table_insert(mapped, ticket, cltape_pointer(object));
}

static void see_semaphores(const struct returned_call *returned)
{
    const struct cltape_value *all = CLTAPE_ARG(returned->call, sema_objects),
                              *payloads = CLTAPE_ARG(returned->call, sema_payload_list);
    for (size_t i = 0; i < cltape_value_length(all); i++) {
        struct cltape_call one = detach(*returned->call);
        CLTAPE_SET_ARG(&one, num_sema_objects, cltape_number(1));
        CLTAPE_SET_ARG(&one, sema_objects, cltape_list_of(&all->items[i], 1));
        if (cltape_value_length(payloads))
            CLTAPE_SET_ARG(&one, sema_payload_list, cltape_list_of(&payloads->items[i], 1));
        set(returned, cltape_value_id(&all->items[i]), NULL,
            one.function->operation == CLTAPE_OP_SIGNAL ? &one : NULL);
    }
}

static void share_call(G_GNUC_UNUSED void *key, void *call, void *calls)
{
    g_ptr_array_add(calls, g_rc_box_acquire(call));
}

static void keep_if_held_back(const struct returned_call *returned)
{
    struct cltape_opening *opening = returned->opening;
    struct cltape_held_command *command =
        cltape_held_back_add(&opening->held_back, returned->state, returned->call);
    if (!command)
        return;
    const struct cltape_kept_object *kernel = cltape_kept_object(opening, command->kernel);
    if (kernel && kernel->settings)
        g_hash_table_foreach(kernel->settings, share_call, command->calls);
    g_ptr_array_add(command->calls, keep(returned, returned->call));
}

static void see_command(struct returned_call *returned)
{
    const struct cltape_call *call = returned->call;
    enum cltape_operation operation = call->function->operation;
    if (operation == CLTAPE_OP_MAP || operation == CLTAPE_OP_UNMAP)
        see_mapping(returned);
    see_semaphores(returned);
    keep_if_held_back(returned);
    if (!CLTAPE_ARG_ID(call, event))
        return;
    struct cltape_call marker = cltape_call_on_queue(
        CLTAPE_ID_clEnqueueMarkerWithWaitList, cltape_queue_of(&returned->state->objects, call));
    CLTAPE_SET_ARG(&marker, event, *CLTAPE_ARG(call, event));
    g_hash_table_remove(returned->opening->loose, cltape_pointer(call->thread));
    returned->kept = keep(returned, &marker);
    add_object(returned, &marker, CLTAPE_ARG_ID(call, event));
    cltape_kept_call_unref(returned->kept);
}

static void see_fetch(const struct returned_call *returned)
{
    const struct cltape_call *call = returned->call;
    struct cltape_kept_object *program =
        cltape_kept_object(returned->opening, CLTAPE_ARG_ID(call, program));
    if (!program || CLTAPE_ARG_NUMBER(call, param_name) != CL_PROGRAM_BINARIES ||
        !CLTAPE_ARG(call, param_value)->type)
        return;
    program->is_fetched = true;
    set(returned, program->id, NULL, call);
}

/* Returns the object that a call changes for good, or 0. An event's callback has run by the cut, or
 * has nothing left to wait for. */
static cltape_id changed_by(const struct cltape_call *call)
{
    cltape_id first = cltape_value_id(&call->args[0]);
    switch (call->function->operation) {
    case CLTAPE_OP_SET_QUEUE_PROPERTY:
    case CLTAPE_OP_SET_USER_EVENT:
    case CLTAPE_OP_BUILD:
        return first;
    case CLTAPE_OP_SET_CALLBACK:
        return cltape_id_type(first) == CLTAPE_EVENT ? 0 : first;
    case CLTAPE_OP_PLAIN:
        return call->function->id == CLTAPE_ID_clFlush ? 0 : first;
    default:
        return CLTAPE_ARG_ID(call, command_buffer);
    }
}

static bool makes_objects(const struct cltape_call *call)
{
    return cltape_function_creates(call->function) &&
           (call->result.type > CLTAPE_VALUE_OPAQUE ||
            cltape_value_length(CLTAPE_ARG(call, kernels)) ||
            cltape_value_length(CLTAPE_ARG(call, out_devices)));
}

static void see_effects(struct returned_call *returned)
{
    const struct cltape_call *call = returned->call;
    switch (call->function->operation) {
    case CLTAPE_OP_SET_ARG:
    case CLTAPE_OP_SET_EXEC_INFO:
        set(returned, CLTAPE_ARG_ID(call, kernel), cltape_kept_kernel_key(call), call);
        return;
    case CLTAPE_OP_QUERY:
        see_fetch(returned);
        return;
    case CLTAPE_OP_RETAIN:
    case CLTAPE_OP_RELEASE:
    case CLTAPE_OP_LOOKUP:
    case CLTAPE_OP_UNKNOWN:
        return;
    default:
        break;
    }
    if (cltape_function_enqueues(call->function)) {
        see_command(returned);
    } else if (makes_objects(call)) {
        see_creation(returned);
        pass_arguments(returned, cltape_value_id(&call->result));
    } else if (changed_by(call)) {
        pass_arguments(returned, changed_by(call));
        add_to_history(returned, changed_by(call), call);
    }
}

/* A build that has failed leaves its log, and a link perhaps a program to ask for that. */
static bool has_effects(const struct cltape_call *call)
{
    return cltape_call_succeeded(call) ||
           (call->returned && call->function->operation == CLTAPE_OP_BUILD &&
            (CLTAPE_HAS(call->function, program) || cltape_value_id(&call->result)));
}

/* Moves a thread's loose records to another table, or with NULL drops them. */
static void move_loose(struct cltape_opening *opening, uint64_t thread, GHashTable *table,
                       uint64_t key)
{
    void *records;
    if (!g_hash_table_size(opening->loose) ||
        !g_hash_table_steal_extended(opening->loose, cltape_pointer(thread), NULL, &records))
        return;
    if (table)
        g_hash_table_insert(table, cltape_pointer(key), records);
    else
        destroy_records(records);
}

static void add_loose(struct cltape_opening *opening, const struct cltape_record *record)
{
    void *thread = cltape_pointer(record->thread);
    if (!g_hash_table_contains(opening->loose, thread))
        g_hash_table_insert(opening->loose, thread, g_new0(struct cltape_buffer, 1));
    cltape_kept_record_encode(g_hash_table_lookup(opening->loose, thread), record->type,
                              record->fields);
}

bool cltape_record_is_general(const struct cltape_record *record)
{
    return record->type == CLTAPE_RECORD_PROCESS || record->type == CLTAPE_RECORD_PLATFORM ||
           record->type == CLTAPE_RECORD_REFERENCE ||
           (record->type == CLTAPE_RECORD_DEVICE &&
            !cltape_value_id(CLTAPE_FIELD(record, DEVICE_PARENT))) ||
           (record->type == CLTAPE_RECORD_NOTE &&
            CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_CHANGE);
}

/* A snapshot settles all doubts about memory, so only those that come just before a build are kept.
 * A gap outside any call is one that the recorder never saw, and which may have changed anything.
 */
static void see_note(struct cltape_opening *opening, const struct cltape_record *record)
{
    uint64_t kind = CLTAPE_FIELD(record, NOTE_KIND)->number;
    bool is_gap = kind == CLTAPE_NOTE_GAP, is_doubt = kind == CLTAPE_NOTE_DOUBT;
    if (record->thread ? is_gap && !record->call : is_doubt)
        g_hash_table_add(opening->doubts, g_strdup(CLTAPE_FIELD(record, NOTE_TEXT)->text));
    else if (record->call ? is_gap || kind == CLTAPE_NOTE_TIED : is_doubt)
        add_loose(opening, record);
}

static void see_description(struct cltape_opening *opening, const struct cltape_record *record)
{
    if (cltape_record_is_general(record)) {
        cltape_kept_record_encode(&opening->general, record->type, record->fields);
    } else if (record->type == CLTAPE_RECORD_NOTE) {
        see_note(opening, record);
    } else if (record->type != CLTAPE_RECORD_CALLBACK) {
        add_loose(opening, record);
    } else if (cltape_id_type(CLTAPE_FIELD(record, CALLBACK_OBJECT)->number) == CLTAPE_PROGRAM &&
               CLTAPE_FIELD(record, CALLBACK_TICKET)->number) {
        add_loose(opening, record);
        move_loose(opening, record->thread, opening->sequels,
                   CLTAPE_FIELD(record, CALLBACK_TICKET)->number);
    }
}

/* The bytes of a write that waits come again when its user event is set, so only their place is
 * kept. */
static void see_input(struct cltape_opening *opening, const struct cltape_record *record)
{
    struct cltape_value fields[CLTAPE_CONTENT_DATA + 1];
    memcpy(fields, record->fields.items, sizeof fields);
    fields[CLTAPE_CONTENT_SPANS] = cltape_list_of(NULL, 0);
    fields[CLTAPE_CONTENT_DATA] = cltape_bytes("", 0);
    struct cltape_record place = *record;
    place.fields = cltape_list_of(fields, G_N_ELEMENTS(fields));
    if (g_hash_table_size(opening->held_back.unset) && fields[CLTAPE_CONTENT_TICKET].number)
        add_loose(opening, &place);
}

void cltape_opening_follow(struct cltape_opening *opening, const struct cltape_state *state,
                           const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    if (record->type == CLTAPE_RECORD_ENTER) {
        opening->last_ticket = MAX(opening->last_ticket, call->ticket);
        enum cltape_operation operation = call->function->operation;
        bool has_prelude = operation == CLTAPE_OP_BUILD || operation == CLTAPE_OP_WRITE ||
                           operation == CLTAPE_OP_MEMCPY;
        move_loose(opening, record->thread, has_prelude ? opening->preludes : NULL, call->number);
    } else if (record->type == CLTAPE_RECORD_LEAVE) {
        if (has_effects(call))
            see_effects(&(struct returned_call){opening, state, call, NULL});
        cltape_unset_user_events_follow(opening->held_back.unset, call);
        move_loose(opening, record->thread, NULL, 0);
        g_hash_table_remove(opening->preludes, cltape_pointer(call->number));
        if (g_hash_table_size(opening->objects) > opening->census_due)
            cltape_kept_take_census(opening, state);
    } else if (record->type == CLTAPE_RECORD_INPUT) {
        see_input(opening, record);
    } else if (!cltape_record_has_content(record->type)) {
        see_description(opening, record);
    }
}

void cltape_opening_cut(struct cltape_opening *opening, const struct cltape_state *state)
{
    cltape_kept_take_census(opening, state);
    cltape_kept_need_held_back(opening);
}
