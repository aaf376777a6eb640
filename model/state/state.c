#include "model/state/state.h"

#include "common/id_table.h"

static void destroy_object(void *data)
{
    struct cltape_recorded_object *object = data;
    if (cltape_id_type(object->id) == CLTAPE_PROGRAM)
        cltape_build_unref(object->program.build);
    cltape_argument_tracker_clear(object);
    cltape_arena_release(&object->arena);
    g_free(object);
}

void cltape_state_init(struct cltape_state *state, unsigned trackers)
{
    *state = (struct cltape_state){.trackers = trackers,
                                   .kernel_names = cltape_id_table_new(),
                                   .tickets = g_hash_table_new(NULL, NULL)};
    cltape_object_tracker_init(&state->objects, destroy_object);
    state->objects.remembers_all_releases = trackers & CLTAPE_TRACK_RELEASES;
    state->objects.keeps_kernels = trackers & CLTAPE_TRACK_RELEASED_KERNELS;
    if (trackers & CLTAPE_TRACK_RELEASED_MEMORY)
        state->objects.descriptions = cltape_memory_table_create();
    cltape_program_table_init(&state->program_table);
    cltape_build_tracker_init(&state->builds);
    cltape_transfer_tracker_init(&state->transfers);
}

void cltape_state_release(struct cltape_state *state)
{
    cltape_transfer_tracker_release(&state->transfers);
    cltape_build_tracker_release(&state->builds);
    cltape_program_table_release(&state->program_table);
    cltape_object_tracker_release(&state->objects);
    g_hash_table_unref(state->kernel_names);
    g_hash_table_unref(state->tickets);
}

static const char *intern(const char *name)
{
    g_autofree char *mended = g_utf8_validate(name, -1, NULL) ? NULL : g_utf8_make_valid(name, -1);
    return g_intern_string(mended ? mended : name);
}

static void follow_queue(struct cltape_state *state, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    struct cltape_recorded_object *queue =
        CLTAPE_FIND(state, QUEUE,
                    operation == CLTAPE_OP_CREATE_QUEUE ? call->result.number
                                                        : CLTAPE_ARG_ID(call, command_queue));
    if (!queue)
        return;
    if (operation == CLTAPE_OP_CREATE_QUEUE) {
        queue->owner = CLTAPE_ARG_ID(call, device);
        queue->queue.properties = cltape_queue_properties_of(call);
    } else if (operation == CLTAPE_OP_SET_QUEUE_PROPERTY) {
        queue->queue.properties &= ~cltape_queue_properties_of(call);
        if (CLTAPE_ARG_NUMBER(call, enable))
            queue->queue.properties |= cltape_queue_properties_of(call);
    } else if (operation == CLTAPE_OP_LAUNCH && cltape_function_enqueues(call->function)) {
        queue->queue.launched_by = call->number;
        queue->queue.launched = CLTAPE_ARG_ID(call, kernel);
    } else if (operation == CLTAPE_OP_FINISH && queue->queue.launched_by < call->number) {
        queue->queue.launched_by = 0;
    }
}

static void set_user_event(struct cltape_state *state, const struct cltape_call *call)
{
    struct cltape_recorded_object *event = CLTAPE_FIND(state, EVENT, CLTAPE_ARG_ID(call, event));
    if (!event)
        return;
    event->user_event.set_by = call->number;
    event->user_event.status = (cl_int)CLTAPE_ARG_NUMBER(call, execution_status);
}

static void follow_entry(struct cltape_state *state, const struct cltape_call *call)
{
    state->calls = call->number;
    if (state->trackers & CLTAPE_TRACK_TICKETS && call->ticket &&
        !cltape_call_of_ticket(state->tickets, call->ticket))
        g_hash_table_insert(state->tickets, cltape_pointer(call->ticket),
                            cltape_pointer(call->number));
}

static void follow_call(struct cltape_state *state, const struct cltape_call *call)
{
    if (cltape_call_succeeded(call) && call->function->operation == CLTAPE_OP_SET_USER_EVENT)
        set_user_event(state, call);
    else if (cltape_call_succeeded(call))
        follow_queue(state, call);
    if (state->trackers & CLTAPE_TRACK_TRANSFERS)
        cltape_transfer_tracker_follow(&state->transfers, &state->objects, call);
}

static void note_ending(struct cltape_state *state, const struct cltape_record *record)
{
    uint64_t how = CLTAPE_FIELD(record, END_HOW)->number;
    state->ending = how <= CLTAPE_ENDED_TERMINATED ? (enum cltape_ending)how : CLTAPE_ENDED_UNKNOWN;
    state->ending_code = CLTAPE_FIELD(record, END_CODE)->number;
}

void cltape_state_follow(struct cltape_state *state, const struct cltape_record *record)
{
    state->position++;
    cltape_object_tracker_follow(&state->objects, record);
    if (record->type == CLTAPE_RECORD_ENTER)
        follow_entry(state, record->call);
    else if (record->type == CLTAPE_RECORD_LEAVE)
        follow_call(state, record->call);
    else if (record->type == CLTAPE_RECORD_KERNEL)
        cltape_id_table_set(state->kernel_names, CLTAPE_FIELD(record, KERNEL_ID)->number,
                            (uintptr_t)intern(CLTAPE_FIELD(record, KERNEL_NAME)->text));
    else if (record->type == CLTAPE_RECORD_END)
        note_ending(state, record);

    if (state->trackers & CLTAPE_TRACK_PROGRAMS && record->type != CLTAPE_RECORD_ENTER)
        cltape_program_table_follow(&state->program_table, record);
    if (state->trackers & CLTAPE_TRACK_BUILDS)
        cltape_build_tracker_follow(&state->builds, &state->objects, &state->program_table, record,
                                    state->position);
    if (state->trackers & CLTAPE_TRACK_ARGUMENTS)
        cltape_argument_tracker_follow(&state->objects, record);
}

const char *cltape_state_kernel_name(const struct cltape_state *state, cltape_id kernel)
{
    return kernel ? cltape_pointer(cltape_id_table_get(state->kernel_names, kernel)) : NULL;
}

const char *cltape_state_kernel_of(const struct cltape_state *state, const struct cltape_call *call)
{
    if (CLTAPE_ARG(call, kernel_name)->type == CLTAPE_VALUE_BYTES)
        return intern(CLTAPE_ARG(call, kernel_name)->text);
    const struct cltape_value *made = CLTAPE_ARG(call, kernels);
    return cltape_state_kernel_name(state, cltape_value_length(made) == 1
                                               ? made->items[0].number
                                               : CLTAPE_ARG_ID(call, kernel));
}

const struct cltape_value *cltape_state_parameter_of(const struct cltape_state *state,
                                                     const struct cltape_call *call)
{
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    return kernel
               ? cltape_value_item(&kernel->kernel.parameters, CLTAPE_ARG_NUMBER(call, arg_index))
               : &cltape_null;
}

const struct cltape_recorded_object *cltape_state_device_of(const struct cltape_state *state,
                                                            const struct cltape_call *call)
{
    const struct cltape_recorded_object *queue =
        CLTAPE_FIND(state, QUEUE, cltape_queue_of(&state->objects, call));
    return queue ? CLTAPE_FIND(state, DEVICE, queue->owner) : NULL;
}

struct cltape_walk *cltape_walk_open(const char *path, unsigned trackers,
                                     struct cltape_error *error)
{
    struct cltape_reader *reader = cltape_reader_open(path, error);
    if (!reader)
        return NULL;
    cltape_reader_use_cores(reader, g_get_num_processors());
    if (!cltape_reader_verify(reader, error)) {
        cltape_reader_close(reader);
        return NULL;
    }
    /* Most walks leave the data alone. */
    cltape_reader_use_cores(reader, 0);
    struct cltape_walk *walk = g_new0(struct cltape_walk, 1);
    walk->reader = reader;
    cltape_state_init(&walk->state, trackers);
    walk->state.is_cut_short = !cltape_reader_facts(reader)->complete;
    return walk;
}

void cltape_walk_close(struct cltape_walk *walk)
{
    if (!walk)
        return;
    cltape_state_release(&walk->state);
    cltape_reader_close(walk->reader);
    g_free(walk);
}

void cltape_walk_skim(struct cltape_walk *walk, uint64_t until_call)
{
    cltape_reader_skim(walk->reader, until_call);
    walk->skims = true;
}

static void take_kernel(void *state, const struct cltape_record *record)
{
    cltape_state_follow(state, record);
}

bool cltape_walk_recall_kernel(struct cltape_walk *walk, struct cltape_error *error)
{
    const struct cltape_call *call = walk->record.call;
    const struct cltape_value *made = CLTAPE_ARG(call, kernels);
    cltape_id kernel =
        cltape_value_length(made) ? made->items[0].number : CLTAPE_ARG_ID(call, kernel);
    if (walk->skims && kernel && !cltape_state_kernel_name(&walk->state, kernel))
        walk->failed |=
            !cltape_reader_recall_kernel(walk->reader, kernel, take_kernel, &walk->state, error);
    return !walk->failed;
}

bool cltape_walk_next(struct cltape_walk *walk, struct cltape_error *error)
{
    if (walk->failed)
        return false;
    enum cltape_read_result result = cltape_reader_next(walk->reader, &walk->record, error);
    walk->failed = result == CLTAPE_READ_FAILED;
    if (result != CLTAPE_READ_RECORD)
        return false;
    cltape_state_follow(&walk->state, &walk->record);
    return true;
}
