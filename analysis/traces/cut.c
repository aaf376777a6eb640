#include "analysis/traces/cut.h"

#include "analysis/traces/new_trace.h"
#include "common/id_table.h"
#include "model/composing/uploads.h"

struct cutter {
    const struct cltape_graph *graph;
    const struct cltape_cut *cut;
    struct cltape_cut_result *result;
    struct cltape_composer composer;
    struct cltape_uploader uploader;
    GHashTable *filled_at_creation; /* a call to the object that it makes with its snapshot */
    GHashTable *addresses;          /* such a call to its new host pointer */
    GHashTable *busy;               /* queues with commands that are not known to be complete */
    GHashTable *unset_user_events;  /* as of the calls that are kept */
    bool must_finish; /* a call is gone that may have ordered the busy queues' commands */
    bool must_read_back;
};

static struct cltape_value value_of(GBytes *contents)
{
    return cltape_bytes(g_bytes_get_data(contents, NULL), g_bytes_get_size(contents));
}

static bool is_kept(const struct cutter *cutter, uint64_t call)
{
    return call && cutter->cut->calls[call];
}

static bool exists(const struct cutter *cutter, cltape_id object)
{
    uint64_t creator = cltape_id_table_get(cutter->graph->creators, object);
    return !creator || is_kept(cutter, creator);
}

static bool is_in_order(const struct cutter *cutter, cltape_id queue)
{
    return !g_hash_table_contains(cutter->graph->out_of_order, cltape_pointer(queue));
}

static void note_lost_order(struct cutter *cutter)
{
    cutter->must_finish = g_hash_table_size(cutter->busy);
}

static void note_idle(struct cutter *cutter, cltape_id queue)
{
    g_hash_table_remove(cutter->busy, cltape_pointer(queue));
    cutter->must_finish &= g_hash_table_size(cutter->busy) > 0;
}

/* Finishes the busy queues, if a call that ordered them is gone. Call it before a command goes into
 * `next_queue`, or with 0 before the host touches memory. Returns the last clFinish, or 0. */
static uint64_t restore_order(struct cutter *cutter, cltape_id next_queue)
{
    uint64_t finish = 0;
    GList *queues = cutter->must_finish ? g_hash_table_get_keys(cutter->busy) : NULL;
    for (const GList *link = queues; link; link = link->next) {
        cltape_id queue = (uintptr_t)link->data;
        if (queue == next_queue && is_in_order(cutter, queue))
            continue;
        cutter->result->is_legal &= !g_hash_table_size(cutter->unset_user_events);
        struct cltape_call call = cltape_call_on_queue(CLTAPE_ID_clFinish, queue);
        finish = cltape_composer_add_call(&cutter->composer, &call);
        note_idle(cutter, queue);
    }
    g_list_free(queues);
    return finish;
}

static cltape_id subject_queue(const struct cutter *cutter)
{
    return cltape_graph_node(cutter->graph, cutter->cut->subject)->queue;
}

static uint64_t transfer(struct cutter *cutter, cltape_id object, GBytes *contents)
{
    cltape_id queue = subject_queue(cutter);
    restore_order(cutter, queue);
    struct cltape_memory memory = cltape_memory_table_get(cutter->graph->memory, object);
    const struct cltape_graph *graph = cutter->graph;
    struct cltape_value bytes = contents ? value_of(contents) : cltape_null;
    uint64_t call = cltape_uploader_transfer(
        &cutter->uploader, queue, &memory,
        cltape_graph_node(graph, cltape_id_table_get(graph->creators, object))->function,
        contents ? &bytes : NULL);
    if (contents)
        g_hash_table_add(cutter->busy, cltape_pointer(queue));
    note_lost_order(cutter);
    return call;
}

static bool can_be_filled_at_creation(const struct cltape_graph *graph, cltape_id object)
{
    const struct cltape_function *creator =
        cltape_graph_node(graph, cltape_id_table_get(graph->creators, object))->function;
    return creator && creator->operation == CLTAPE_OP_CREATE_MEM && CLTAPE_HAS(creator, ptr) &&
           cltape_memory_table_storage(graph->memory, object) == object;
}

static void plan_creation(void *object, G_GNUC_UNUSED void *contents, void *context)
{
    struct cutter *cutter = context;
    if (can_be_filled_at_creation(cutter->graph, (uintptr_t)object))
        cltape_number_set(cutter->filled_at_creation,
                          cltape_id_table_get(cutter->graph->creators, (uintptr_t)object),
                          (uintptr_t)object);
}

static void upload(void *object, void *contents, void *context)
{
    struct cutter *cutter = context;
    if (!can_be_filled_at_creation(cutter->graph, (uintptr_t)object))
        transfer(cutter, (uintptr_t)object, contents);
}

static void read_back(struct cutter *cutter)
{
    const GArray *objects = cutter->cut->read_objects;
    cutter->must_read_back = false;
    note_lost_order(cutter);
    if (!objects->len)
        cutter->result->read_back = restore_order(cutter, 0);
    for (guint i = 0; i < objects->len; i++)
        cutter->result->read_back = transfer(cutter, g_array_index(objects, cltape_id, i), NULL);
}

static bool needs_host_access(const struct cutter *cutter)
{
    return cutter->cut->snapshot || (cutter->cut->read_objects && cutter->cut->read_objects->len);
}

static void filter_wait_list(struct cutter *cutter, struct cltape_call *call)
{
    const struct cltape_value *given = CLTAPE_ARG(call, event_list);
    if (!CLTAPE_HAS(call->function, num_events_in_wait_list) || !cltape_value_length(given))
        return;
    struct cltape_value events =
        cltape_composer_list(&cutter->composer, given->items, given->count);
    events.count = 0;
    for (size_t i = 0; i < given->count; i++)
        if (exists(cutter, cltape_value_id(&given->items[i])))
            events.items[events.count++] = given->items[i];
    CLTAPE_SET_ARG(call, num_events_in_wait_list, cltape_number(events.count));
    CLTAPE_SET_ARG(call, event_list, events.count ? events : cltape_null);
}

static bool needs_idle_queues(const struct cltape_function *function)
{
    return function->operation == CLTAPE_OP_FREE || function->id == CLTAPE_ID_clReleaseCommandQueue;
}

static void enter(struct cutter *cutter, struct cltape_call call)
{
    const struct cltape_cut *cut = cutter->cut;
    cltape_id queue = cltape_graph_node(cutter->graph, call.number)->queue,
              filled = cltape_number_for(cutter->filled_at_creation, call.number);
    if (call.number == cut->subject && cut->snapshot)
        g_hash_table_foreach(cut->snapshot, upload, cutter);
    if (queue || needs_idle_queues(call.function))
        restore_order(cutter, queue);
    filter_wait_list(cutter, &call);
    if (call.function->operation == CLTAPE_OP_CREATE_MEM && needs_host_access(cutter))
        CLTAPE_SET_ARG(&call, flags,
                       cltape_number(CLTAPE_ARG_NUMBER(&call, flags) & ~CLTAPE_HOST_LIMITS));
    if (filled) {
        struct cltape_value contents =
            value_of(g_hash_table_lookup(cut->snapshot, cltape_pointer(filled)));
        cltape_uploader_fill(&cutter->uploader, &call, &contents);
        cltape_number_set(cutter->addresses, call.number, CLTAPE_ARG_NUMBER(&call, ptr));
    }
    uint64_t number = cltape_composer_enter(&cutter->composer, &call);
    cutter->result->subject = call.number == cut->subject ? number : cutter->result->subject;
    cutter->result->read_back = call.number == cut->read_back ? number : cutter->result->read_back;
}

static void follow_order(struct cutter *cutter, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    cltape_id queue = cltape_graph_node(cutter->graph, call->number)->queue;
    bool has_waited = CLTAPE_ARG_NUMBER(call, blocking) && operation != CLTAPE_OP_WRITE &&
                      is_in_order(cutter, queue);
    if (operation == CLTAPE_OP_FINISH || has_waited)
        note_idle(cutter, CLTAPE_ARG_ID(call, command_queue));
    else if (queue)
        g_hash_table_add(cutter->busy, cltape_pointer(queue));
    cltape_unset_user_events_follow(cutter->unset_user_events, call);
}

static void leave(struct cutter *cutter, const struct cltape_call *call)
{
    bool is_subject = call->number == cutter->cut->subject;
    struct cltape_call ended = *call;
    ended.status = call->returned ? call->status : cutter->cut->status;
    if (call->returned || is_subject)
        cltape_composer_leave(&cutter->composer, &ended);
    if (call->status == CL_SUCCESS || is_subject)
        follow_order(cutter, call);
    cutter->must_read_back |= is_subject && cutter->cut->read_objects;
    if (cutter->must_read_back && !g_hash_table_size(cutter->unset_user_events))
        read_back(cutter);
}

static bool may_order(const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    return cltape_function_enqueues(call->function) || operation == CLTAPE_OP_FINISH ||
           operation == CLTAPE_OP_WAIT || needs_idle_queues(call->function) ||
           CLTAPE_ARG_ID(call, event);
}

static void copy_memory(struct cutter *cutter, const struct cltape_record *record)
{
    struct cltape_memory memory = cltape_record_memory(record);
    uint64_t host = record->call ? cltape_number_for(cutter->addresses, record->call->number) : 0;
    memory.flags &= needs_host_access(cutter) ? ~CLTAPE_HOST_LIMITS : UINT64_MAX;
    if (host && memory.flags & CL_MEM_USE_HOST_PTR)
        memory.address = host;
    else if (host)
        memory.flags |= CL_MEM_COPY_HOST_PTR;
    cltape_composer_add(
        &cutter->composer, record->type,
        cltape_numbers_pack(&cutter->composer.arena, &memory, CLTAPE_MEMORY_FIELD_COUNT));
}

static uint64_t call_of_ticket(const struct cutter *cutter, const struct cltape_record *record)
{
    return cltape_call_of_ticket(cutter->graph->tickets,
                                 cltape_value_item(&record->fields, 0)->number);
}

static bool keeps_contents(const struct cutter *cutter, const struct cltape_record *record)
{
    cltape_id object = cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT));
    uint64_t owner = call_of_ticket(cutter, record);
    if (CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_FOREIGN)
        return record->call && is_kept(cutter, record->call->number) &&
               !(CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_UNREAD);
    if (CLTAPE_FIELD(record, CONTENT_TICKET)->number)
        return is_kept(cutter, owner) && exists(cutter, object) &&
               !cltape_number_for(cutter->filled_at_creation, owner);
    /* Without a ticket, these are the host's writes to watched memory. */
    bool is_in_snapshot = cutter->cut->snapshot &&
                          g_hash_table_contains(cutter->cut->snapshot, cltape_pointer(object));
    bool is_too_late = cutter->result->subject && !cutter->cut->calls[cutter->graph->calls];
    return exists(cutter, object) && !is_in_snapshot && !is_too_late;
}

static void copy_contents(struct cutter *cutter, const struct cltape_record *record)
{
    struct cltape_value fields =
        cltape_composer_list(&cutter->composer, record->fields.items, record->fields.count);
    bool is_input = record->type == CLTAPE_RECORD_INPUT;
    bool is_zeroed =
        is_input && cutter->cut->zeroed && call_of_ticket(cutter, record) == cutter->cut->zeroed;
    g_autofree uint8_t *zeroes = is_zeroed ? g_malloc0(cltape_content_size(record) + 1) : NULL;
    if (zeroes)
        fields.items[CLTAPE_CONTENT_DATA] = cltape_bytes(zeroes, cltape_content_size(record));
    if (!is_input || !g_hash_table_size(cutter->unset_user_events))
        restore_order(cutter, 0);
    cltape_composer_add(&cutter->composer, record->type, fields);
}

static bool keeps(const struct cutter *cutter, const struct cltape_record *record)
{
    switch (record->type) {
    case CLTAPE_RECORD_PROCESS:
    case CLTAPE_RECORD_PLATFORM:
    case CLTAPE_RECORD_DEVICE:
    case CLTAPE_RECORD_REFERENCE:
        return true;
    case CLTAPE_RECORD_END:
    case CLTAPE_RECORD_DEEP:
        return false;
    case CLTAPE_RECORD_INCLUDES:
    case CLTAPE_RECORD_CALLBACK:
        return is_kept(cutter, call_of_ticket(cutter, record));
    case CLTAPE_RECORD_BUILD:
        return is_kept(cutter,
                       cltape_number_for(cutter->graph->builders, cutter->composer.position));
    case CLTAPE_RECORD_FETCHED:
        return exists(cutter, CLTAPE_FIELD(record, FETCHED_PROGRAM)->number);
    default:
        if (record->type == CLTAPE_RECORD_NOTE &&
            CLTAPE_FIELD(record, NOTE_KIND)->number == CLTAPE_NOTE_CUT)
            return false;
        if (cltape_record_has_content(record->type))
            return keeps_contents(cutter, record);
        return record->call ? is_kept(cutter, record->call->number) : !cutter->result->subject;
    }
}

static void take(struct cutter *cutter, const struct cltape_record *record)
{
    if (!keeps(cutter, record)) {
        if (record->type == CLTAPE_RECORD_CALLBACK ||
            (record->type == CLTAPE_RECORD_LEAVE && may_order(record->call)))
            note_lost_order(cutter);
    } else if (record->type == CLTAPE_RECORD_ENTER) {
        enter(cutter, *record->call);
    } else if (record->type == CLTAPE_RECORD_LEAVE) {
        leave(cutter, record->call);
    } else if (record->type == CLTAPE_RECORD_REFERENCE) {
        /* What a blessing knew of the whole run does not hold for a part. */
        cltape_composer_add(&cutter->composer, record->type,
                            cltape_list_of(record->fields.items, CLTAPE_REFERENCE_FILL));
    } else if (record->type == CLTAPE_RECORD_MEMORY) {
        copy_memory(cutter, record);
    } else if (cltape_record_has_content(record->type)) {
        copy_contents(cutter, record);
    } else {
        cltape_composer_add(&cutter->composer, record->type, record->fields);
    }
}

bool cltape_cut_write(const struct cltape_graph *graph, const struct cltape_cut *cut,
                      const char *path, struct cltape_cut_result *result,
                      struct cltape_error *error)
{
    g_autoptr(GHashTable) filled_at_creation = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) busy = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) unset_user_events = g_hash_table_new(NULL, NULL);
    struct cutter cutter = {
        graph,     cut,  result,           .filled_at_creation = filled_at_creation,
        addresses, busy, unset_user_events};
    if (!cltape_composer_begin(&cutter.composer, graph->path, path, error))
        return false;
    cutter.uploader =
        (struct cltape_uploader){&cutter.composer, graph->free_ticket, graph->free_address};
    *result = (struct cltape_cut_result){.is_legal = true};
    if (cut->snapshot)
        g_hash_table_foreach(cut->snapshot, plan_creation, &cutter);
    while (cltape_composer_next(&cutter.composer))
        take(&cutter, &cutter.composer.record);
    result->is_legal &= !cutter.must_read_back;
    result->calls = cutter.composer.calls;
    return cltape_composer_finish(&cutter.composer);
}
