#include "analysis/traces/cut.h"

#include "analysis/traces/composer.h"
#include "common/id_table.h"

#include <inttypes.h>

static const uint64_t host_limits =
    CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;

struct cutter {
    const struct cltape_graph *graph;
    const struct cltape_cut *cut;
    struct cltape_cut_result *result;
    struct cltape_composer composer;
    uint64_t tickets, host_bytes;   /* that synthetic calls have taken */
    GHashTable *filled_at_creation; /* a call to the object that it makes with its snapshot */
    GHashTable *addresses;          /* such a call to its new host pointer */
    GHashTable *busy;               /* queues with commands that are not known to be complete */
    GHashTable *unset_user_events;  /* as of the calls that are kept */
    bool must_finish; /* a call is gone that may have ordered the busy queues' commands */
    bool must_read_back;
    GHashTable *uploaded; /* the objects that have got their snapshot for a range */
};

static uint64_t add_call(struct cutter *cutter, const struct cltape_call *call)
{
    uint64_t number = cltape_composer_enter(&cutter->composer, call);
    cltape_composer_leave(&cutter->composer, call);
    return number;
}

static struct cltape_call call_on_queue(enum cltape_function_id function, cltape_id queue)
{
    struct cltape_call call = cltape_call_recast(&(struct cltape_call){0}, function);
    CLTAPE_SET_ARG(&call, command_queue, cltape_handle(queue));
    return call;
}

/* Gives a call a ticket, and returns an unused host address for it. The addresses are pages apart,
 * so that an exported program gets a block of memory for each. */
static uint64_t take_host_memory(struct cutter *cutter, struct cltape_call *call, uint64_t size)
{
    const uint64_t page = 4096;
    uint64_t address = cutter->graph->free_address + cutter->host_bytes;
    cutter->host_bytes += (size / page + 2) * page;
    call->ticket = cutter->graph->free_ticket + cutter->tickets++;
    return address;
}

static void add_contents(struct cutter *cutter, enum cltape_record_type type, uint64_t ticket,
                         cltape_id object, struct cltape_layout layout, GBytes *contents)
{
    size_t size;
    const void *bytes = g_bytes_get_data(contents, &size);

    struct cltape_value span[] = {cltape_number(0), cltape_number(size)};
    struct cltape_value fields[] = {
        cltape_number(ticket),
        cltape_handle(object),
        cltape_number(0),
        cltape_numbers_pack(&cutter->composer.arena, &layout, CLTAPE_LAYOUT_FIELD_COUNT),
        cltape_list_of(span, G_N_ELEMENTS(span)),
        cltape_bytes(bytes, size),
    };
    cltape_composer_add(&cutter->composer, type, cltape_list_of(fields, G_N_ELEMENTS(fields)));
}

static enum cltape_function_id transfer_function(const struct cltape_graph *graph,
                                                 const struct cltape_memory *memory, bool writes)
{
    if (cltape_id_type(memory->id) == CLTAPE_ALLOCATION) {
        const struct cltape_function *allocator =
            cltape_graph_node(graph, cltape_id_table_get(graph->creators, memory->id))->function;
        return allocator->id == CLTAPE_ID_clSVMAlloc ? CLTAPE_ID_clEnqueueSVMMemcpy
                                                     : CLTAPE_ID_clEnqueueMemcpyINTEL;
    }
    if (memory->element_size)
        return writes ? CLTAPE_ID_clEnqueueWriteImage : CLTAPE_ID_clEnqueueReadImage;
    return writes ? CLTAPE_ID_clEnqueueWriteBuffer : CLTAPE_ID_clEnqueueReadBuffer;
}

/* Adds a blocking transfer of a whole object, and returns its number. It writes `contents`, or
 * reads if that is NULL. A read's OUTPUT holds zeroes until the trace is blessed. */
static uint64_t add_transfer(struct cutter *cutter, cltape_id queue,
                             const struct cltape_memory *memory, GBytes *contents)
{
    struct cltape_call call =
        call_on_queue(transfer_function(cutter->graph, memory, contents), queue);
    uint64_t host = take_host_memory(cutter, &call, memory->size);
    bool fills_allocation = contents && CLTAPE_HAS(call.function, src_ptr);
    struct cltape_value origin[] = {cltape_number(0), cltape_number(0), cltape_number(0)};
    CLTAPE_SET_ARG(&call, memobj, cltape_handle(memory->id));
    CLTAPE_SET_ARG(&call, blocking, cltape_number(CL_TRUE));
    CLTAPE_SET_ARG(&call, size, cltape_number(memory->size));
    CLTAPE_SET_ARG(&call, origin, cltape_list_of(origin, G_N_ELEMENTS(origin)));
    CLTAPE_SET_ARG(
        &call, region,
        cltape_numbers_pack(&cutter->composer.arena, memory->extent, G_N_ELEMENTS(memory->extent)));
    CLTAPE_SET_ARG(&call, ptr, cltape_address(fills_allocation ? memory->address : host));
    CLTAPE_SET_ARG(&call, src_ptr, cltape_address(fills_allocation ? host : memory->address));
    struct cltape_layout layout = cltape_layout_linear(host, memory->size);
    if (memory->element_size)
        cltape_call_host_layout(&call, memory, &layout);
    if (contents) {
        add_contents(cutter, CLTAPE_RECORD_INPUT, call.ticket, memory->id, layout, contents);
        return add_call(cutter, &call);
    }
    call.flags = CLTAPE_CALL_EXCLUSIVE;
    uint64_t number = add_call(cutter, &call);
    g_autoptr(GBytes) zeroes = g_bytes_new_take(g_malloc0(memory->size), memory->size);
    add_contents(cutter, CLTAPE_RECORD_OUTPUT, call.ticket, memory->id, layout, zeroes);
    return number;
}

/* Changes a CREATE_MEM call, so that its object begins with these contents. */
static void fill_at_creation(struct cutter *cutter, struct cltape_call *creation, cltape_id object)
{
    GBytes *contents = g_hash_table_lookup(cutter->cut->snapshot, cltape_pointer(object));
    struct cltape_memory memory = cltape_memory_table_get(cutter->graph->memory, object);
    struct cltape_layout layout;
    /* The calls of a range may refer to the object's host memory. */
    if (cutter->cut->range && memory.flags & CL_MEM_USE_HOST_PTR &&
        cltape_call_host_layout(creation, &memory, &layout)) {
        add_contents(cutter, CLTAPE_RECORD_INPUT, creation->ticket, 0, layout, contents);
        return;
    }
    uint64_t host = take_host_memory(cutter, creation, g_bytes_get_size(contents)),
             flags = CLTAPE_ARG_NUMBER(creation, flags);
    const struct cltape_value *given = CLTAPE_ARG(creation, image_desc);
    if (given->type == CLTAPE_VALUE_LIST) {
        struct cltape_value desc =
            cltape_composer_list(&cutter->composer, given->items, given->count);
        desc.items[CLTAPE_DESC_ROW_PITCH] = desc.items[CLTAPE_DESC_SLICE_PITCH] = cltape_number(0);
        CLTAPE_SET_ARG(creation, image_desc, desc);
    }
    CLTAPE_SET_ARG(creation, row_pitch, cltape_number(0));
    CLTAPE_SET_ARG(creation, slice_pitch, cltape_number(0));
    CLTAPE_SET_ARG(creation, ptr, cltape_address(host));
    CLTAPE_SET_ARG(
        creation, flags,
        cltape_number(flags & CL_MEM_USE_HOST_PTR ? flags : flags | CL_MEM_COPY_HOST_PTR));
    add_contents(cutter, CLTAPE_RECORD_INPUT, creation->ticket, 0,
                 cltape_layout_linear(host, g_bytes_get_size(contents)), contents);
}

static bool is_kept(const struct cutter *cutter, uint64_t call)
{
    return call && cutter->cut->calls[call];
}

static bool is_marker(const struct cutter *cutter, uint64_t call)
{
    return cutter->cut->range && cutter->cut->range->markers[call];
}

/* Returns -1 before the cut's range, 0 within it, and 1 after it. Without a range it is -1 before
 * the subject. */
static int compare_to_range(const struct cutter *cutter)
{
    const struct cltape_range_plan *range = cutter->cut->range;
    uint64_t position = cutter->composer.position;
    if (!range)
        return cutter->result->subject ? 1 : -1;
    return (position > range->end) - (position < range->begin);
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
        struct cltape_call call = call_on_queue(CLTAPE_ID_clFinish, queue);
        finish = add_call(cutter, &call);
        note_idle(cutter, queue);
    }
    g_list_free(queues);
    return finish;
}

static uint64_t transfer(struct cutter *cutter, cltape_id object, GBytes *contents)
{
    const struct cltape_cut *cut = cutter->cut;
    cltape_id queue = cut->range ? cltape_number_for(cut->range->queues, object)
                                 : cltape_graph_node(cutter->graph, cut->subject)->queue;
    restore_order(cutter, queue);
    struct cltape_memory memory = cltape_memory_table_get(cutter->graph->memory, object);
    uint64_t call = add_transfer(cutter, queue, &memory, contents);
    if (contents)
        g_hash_table_add(cutter->busy, cltape_pointer(queue));
    note_lost_order(cutter);
    return call;
}

static void plan_creation(void *object, G_GNUC_UNUSED void *contents, void *context)
{
    struct cutter *cutter = context;
    if (cltape_graph_can_fill_at_creation(cutter->graph, (uintptr_t)object))
        cltape_number_set(cutter->filled_at_creation,
                          cltape_id_table_get(cutter->graph->creators, (uintptr_t)object),
                          (uintptr_t)object);
}

static void upload(void *object, void *contents, void *context)
{
    struct cutter *cutter = context;
    if (!cltape_graph_can_fill_at_creation(cutter->graph, (uintptr_t)object))
        transfer(cutter, (uintptr_t)object, contents);
}

/* Uploads the objects that exist before a call. That must be done before one is mapped. */
static void upload_for_range(struct cutter *cutter, uint64_t call)
{
    const struct cltape_range_plan *range = cutter->cut->range;
    for (guint i = 0; i < range->objects->len; i++) {
        void *object = cltape_pointer(g_array_index(range->objects, cltape_id, i)),
             *contents = g_hash_table_lookup(cutter->cut->snapshot, object);
        if (contents && cltape_id_table_get(cutter->graph->creators, (uintptr_t)object) < call &&
            cltape_id_table_get(cutter->graph->creators,
                                cltape_number_for(range->queues, (uintptr_t)object)) < call &&
            g_hash_table_add(cutter->uploaded, object))
            upload(object, contents, cutter);
    }
}

/* The calls of the range count on all earlier commands to be complete. */
static void end_opening(struct cutter *cutter)
{
    const struct cltape_range_plan *range = cutter->cut->range;
    upload_for_range(cutter, range->first);
    note_lost_order(cutter);
    restore_order(cutter, 0);
    cutter->result->subject = cutter->composer.calls + 1;
    g_autofree char *text =
        g_strdup_printf("it was cut on request, to calls %" PRIu64 " to %" PRIu64 " of %" PRIu64
                        ", which begin at its call %" PRIu64,
                        range->first, range->last, cutter->graph->calls, cutter->result->subject);
    struct cltape_value fields[] = {cltape_number(CLTAPE_NOTE_CHANGE), cltape_text(text)};
    cltape_composer_add(&cutter->composer, CLTAPE_RECORD_NOTE,
                        cltape_list_of(fields, G_N_ELEMENTS(fields)));
}

/* Returns a call as the cut makes it. A command of an opening waits for nothing. */
static struct cltape_call recast(const struct cutter *cutter, struct cltape_call call)
{
    if (!cutter->cut->range || call.number >= cutter->cut->range->first)
        return call;
    if (is_marker(cutter, call.number)) {
        cltape_id queue = cltape_graph_node(cutter->graph, call.number)->queue;
        call = cltape_call_recast(&call, CLTAPE_ID_clEnqueueMarkerWithWaitList);
        call.ticket = call.flags = 0;
        call.result = cltape_null;
        CLTAPE_SET_ARG(&call, command_queue, cltape_handle(queue));
    }
    if (CLTAPE_HAS(call.function, num_events_in_wait_list)) {
        CLTAPE_SET_ARG(&call, num_events_in_wait_list, cltape_number(0));
        CLTAPE_SET_ARG(&call, event_list, cltape_null);
    }
    return call;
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
    if (cut->range && call.number < cut->range->first && call.function->operation == CLTAPE_OP_MAP)
        upload_for_range(cutter, call.number);
    if (queue || needs_idle_queues(call.function))
        restore_order(cutter, queue);
    filter_wait_list(cutter, &call);
    if (call.function->operation == CLTAPE_OP_CREATE_MEM && needs_host_access(cutter))
        CLTAPE_SET_ARG(&call, flags, cltape_number(CLTAPE_ARG_NUMBER(&call, flags) & ~host_limits));
    if (filled) {
        fill_at_creation(cutter, &call, filled);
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
    memory.flags &= needs_host_access(cutter) ? ~host_limits : UINT64_MAX;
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
    if (is_marker(cutter, owner) ||
        (cutter->cut->omits_outputs && record->type != CLTAPE_RECORD_INPUT))
        return false;
    if (CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_FOREIGN)
        return record->call && is_kept(cutter, record->call->number) &&
               !(CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_UNREAD);
    if (CLTAPE_FIELD(record, CONTENT_TICKET)->number)
        return is_kept(cutter, owner) && exists(cutter, object) &&
               !cltape_number_for(cutter->filled_at_creation, owner);
    /* Without a ticket, these are the host's writes to watched memory. */
    bool is_in_snapshot = cutter->cut->snapshot &&
                          g_hash_table_contains(cutter->cut->snapshot, cltape_pointer(object));
    if (cutter->cut->range)
        return exists(cutter, object) &&
               (compare_to_range(cutter) == 0 || (compare_to_range(cutter) < 0 && !is_in_snapshot));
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
        if (cltape_record_has_content(record->type))
            return keeps_contents(cutter, record);
        return record->call ? is_kept(cutter, record->call->number) : compare_to_range(cutter) <= 0;
    }
}

static void take(struct cutter *cutter, const struct cltape_record *record)
{
    const struct cltape_range_plan *range = cutter->cut->range;
    /* A range at the very beginning comes after the record of the process. */
    if (range && cutter->composer.position == MAX(range->begin, 2))
        end_opening(cutter);
    if (!keeps(cutter, record)) {
        if (compare_to_range(cutter) != 0 &&
            (record->type == CLTAPE_RECORD_CALLBACK ||
             (record->type == CLTAPE_RECORD_LEAVE && may_order(record->call))))
            note_lost_order(cutter);
    } else if (record->type == CLTAPE_RECORD_ENTER) {
        enter(cutter, recast(cutter, *record->call));
    } else if (record->type == CLTAPE_RECORD_LEAVE) {
        struct cltape_call call = recast(cutter, *record->call);
        leave(cutter, &call);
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
    g_autoptr(GHashTable) uploaded = g_hash_table_new(NULL, NULL);
    struct cutter cutter = {graph,
                            cut,
                            result,
                            .filled_at_creation = filled_at_creation,
                            addresses,
                            busy,
                            unset_user_events,
                            .uploaded = uploaded};
    if (!cltape_composer_begin(&cutter.composer, graph->path, path, error))
        return false;
    *result = (struct cltape_cut_result){.is_legal = true};
    if (cut->snapshot)
        g_hash_table_foreach(cut->snapshot, plan_creation, &cutter);
    while (cltape_composer_next(&cutter.composer))
        take(&cutter, &cutter.composer.record);
    /* No command waits for a user event where a range has lost calls. */
    result->is_legal = cut->range || (result->is_legal && !cutter.must_read_back);
    result->calls = cutter.composer.calls;
    return cltape_composer_finish(&cutter.composer);
}
