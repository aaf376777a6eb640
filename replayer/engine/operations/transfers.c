#include "replayer/engine/operations/transfers.h"

#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/operations.h"
#include "replayer/engine/operations/queues.h"

#include <string.h>

/* A read is kept until its OUTPUT, a mapping until it is unmapped, and a write if it is blocked. */
struct transfer {
    struct cltape_window window;
    uint64_t ticket;
    bool is_mapping;
    struct cltape_object *mem;       /* a mapping's; NULL for SVM */
    struct cltape_storage *writable; /* that a mapping lets the host write; or NULL */
    struct cltape_area area; /* unless its base is NULL, it is among the engine's mappings */
};

/* The site of an older ticket is forgotten, and its difference shown where it comes to light. */
enum {
    REMEMBERED_SITES = 1 << 20
};

struct ticket_site {
    uint64_t ticket;
    struct cltape_site site;
};

/* Host memory that a non-blocking command may still be reading. */
struct pending_read {
    struct cltape_range range;
    struct cltape_object *queue;
    uint64_t command;
};

struct cltape_transfers {
    GHashTable *by_ticket;
    GArray *sites; /* of the latest tickets */
    struct cltape_ranges pending_reads;
};

struct cltape_transfers *cltape_transfers_create(void)
{
    struct cltape_transfers *transfers = g_new0(struct cltape_transfers, 1);
    transfers->by_ticket = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    transfers->sites = g_array_new(false, true, sizeof(struct ticket_site));
    return transfers;
}

void cltape_transfers_note_site(struct cltape_transfers *transfers, const struct cltape_call *call)
{
    guint index = call->ticket % REMEMBERED_SITES;
    if (index >= transfers->sites->len)
        g_array_set_size(transfers->sites, index + 1);
    if (call->function->operation != CLTAPE_OP_UNMAP)
        g_array_index(transfers->sites, struct ticket_site, index) =
            (struct ticket_site){call->ticket, cltape_site_of(call)};
}

struct cltape_site cltape_transfers_site(const struct cltape_engine *engine, uint64_t ticket)
{
    const struct ticket_site *known = (const void *)engine->transfers->sites->data;
    guint index = ticket % REMEMBERED_SITES;
    return ticket && index < engine->transfers->sites->len && known[index].ticket == ticket
               ? known[index].site
               : engine->site;
}

static struct transfer *find(const struct cltape_engine *engine, uint64_t ticket)
{
    return g_hash_table_lookup(engine->transfers->by_ticket, cltape_pointer(ticket));
}

static void forget(struct cltape_engine *engine, struct transfer *transfer)
{
    if (transfer->area.base)
        cltape_ranges_remove(&engine->addresses.mappings, &transfer->area.range);
    if (transfer->mem)
        transfer->mem->mem.mappings = g_slist_remove(transfer->mem->mem.mappings, transfer);
    if (transfer->writable)
        transfer->writable->writable_mappings--;
    transfer->writable = NULL;
    transfer->area.base = NULL;
    transfer->mem = NULL;
    /* While a user event blocks the unmap, the program may go on using the mapping. */
    if (!transfer->is_mapping || !cltape_events_are_blocking(engine))
        g_hash_table_remove(engine->transfers->by_ticket, cltape_pointer(transfer->ticket));
}

/* It gives NULL if the call has no ticket of its own. */
static struct transfer *keep(struct cltape_engine *engine, const struct cltape_call *call,
                             const struct cltape_window *window)
{
    if (!call->ticket || find(engine, call->ticket))
        return NULL;
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer = (struct transfer){.window = *window, .ticket = call->ticket};
    g_hash_table_insert(engine->transfers->by_ticket, cltape_pointer(call->ticket), transfer);
    return transfer;
}

/* Says which object the bytes at some recorded addresses belong to, if it is an allocation. */
static void name_allocation(struct cltape_engine *engine, const struct cltape_layout *layout,
                            struct cltape_window *window)
{
    struct cltape_place place = cltape_addresses_place(&engine->addresses, layout);
    window->object = place.storage->owner;
    window->in_object =
        window->object ? place.layout : cltape_layout_linear(0, cltape_layout_size(layout));
}

static void name_mem(const struct cltape_call *call, const struct cltape_object *mem,
                     struct cltape_window *window)
{
    window->object = mem->id;
    if (!cltape_call_object_layout(call, CLTAPE_SIDE_ONLY, &mem->mem.description, NULL,
                                   &window->in_object))
        window->in_object = cltape_layout_linear(0, cltape_layout_size(&window->recorded));
}

/* Finds the host's side of a prepared read or write, or the destination of a copy between pointers.
 */
static bool window_at_pointer(struct cltape_engine *engine,
                              const struct cltape_invocation *invocation,
                              struct cltape_window *window)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_object *mem = CLTAPE_OBJECT(engine, call, memobj, MEM);
    uint64_t pointer = CLTAPE_ARG_NUMBER(call, ptr);
    *window = (struct cltape_window){0};
    if (invocation->uses_dummy_memory ||
        !cltape_address_reach(call, mem ? &mem->mem.description : NULL, pointer, &window->recorded))
        return false;
    window->actual = window->recorded;
    window->actual.start += CLTAPE_WORD(invocation, ptr) - pointer;
    if (mem)
        name_mem(call, mem, window);
    return true;
}

/* Only plain host memory is poisoned, since any other may be the read's source. */
static bool may_poison(const struct cltape_engine *engine, const struct cltape_call *call,
                       const struct cltape_layout *layout)
{
    uint64_t begin = layout->start, end = cltape_layout_end(layout);
    const struct cltape_object *mem = CLTAPE_OBJECT(engine, call, memobj, MEM);
    return call->flags & CLTAPE_CALL_EXCLUSIVE && call->status == CL_SUCCESS &&
           (!mem || cltape_mem_place(call, CLTAPE_SIDE_ONLY, mem, NULL).storage) &&
           !cltape_ranges_next(&engine->addresses.host_ptrs.ranges, begin, end, NULL) &&
           !cltape_ranges_next(&engine->addresses.allocations, begin, end, NULL) &&
           !cltape_ranges_next(&engine->addresses.mappings, begin, end, NULL);
}

/* Overwrites the destination of a read. Otherwise a driver that delivers nothing would pass
 * wherever the right bytes are there already. */
static void poison(const struct cltape_layout *layout)
{
    for (uint64_t packed = 0, run; packed < cltape_layout_size(layout); packed += run) {
        void *bytes = cltape_pointer(cltape_layout_locate(layout, packed, &run));
        memset(bytes, CLTAPE_POISON, run);
    }
}

/* Makes a read or a copy between pointers. */
void cltape_transfers_run_read(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_window window;
    if (cltape_function_enqueues(invocation->function) &&
        window_at_pointer(engine, invocation, &window) &&
        may_poison(engine, invocation->call, &window.recorded))
        poison(&window.actual);
    cltape_invocation_call(engine, invocation);
}

/* The specification has the layers of a 1D array a slice pitch apart; drivers use either pitch. */
static void check_layer_pitch(struct cltape_engine *engine, const struct cltape_call *call)
{
    const struct cltape_object *mem = CLTAPE_OBJECT(engine, call, memobj, MEM);
    if (!mem || mem->mem.description.type != CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return;
    uint64_t packed = CLTAPE_ARG_ITEM(call, region, 0)->number * mem->mem.description.element_size;
    if (CLTAPE_ARG_NUMBER(call, slice_pitch) > MAX(CLTAPE_ARG_NUMBER(call, row_pitch), packed))
        cltape_engine_make_inconclusive(engine,
                                        "drivers disagree on the slice pitch of a 1D image array");
}

static void note_read(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                      const struct cltape_layout *layout)
{
    if (!invocation->queue || CLTAPE_ARG_NUMBER(invocation->call, blocking) ||
        cltape_addresses_allocation(&engine->addresses, layout->start))
        return;
    struct pending_read *read = g_new(struct pending_read, 1);
    *read = (struct pending_read){{.begin = layout->start, .end = cltape_layout_end(layout)},
                                  invocation->queue,
                                  invocation->command};
    cltape_ranges_insert(&engine->transfers->pending_reads, &read->range);
}

void cltape_transfers_await_reads(struct cltape_engine *engine, const struct cltape_layout *layout)
{
    struct cltape_ranges *reads = &engine->transfers->pending_reads;
    uint64_t end = cltape_layout_end(layout);
    struct cltape_range *range;
    while (!cltape_events_are_blocking(engine) &&
           (range = cltape_ranges_next(reads, layout->start, end, NULL))) {
        struct pending_read *read = CLTAPE_CONTAINER_OF(range, struct pending_read, range);
        cltape_engine_allow_wait(engine);
        cltape_queue_await_command(engine, read->queue, read->command);
        cltape_ranges_remove(reads, range);
        g_free(read);
    }
}

void cltape_transfers_accepted(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_window window;
    struct cltape_layout source;
    cltape_effects_accepted(engine, invocation);
    check_layer_pitch(engine, call);
    if (!window_at_pointer(engine, invocation, &window))
        return;
    if (call->function->operation == CLTAPE_OP_WRITE) {
        note_read(engine, invocation, &window.recorded);
        if (!cltape_events_are_blocking(engine))
            return;
    }
    if (call->function->operation == CLTAPE_OP_MEMCPY) {
        if (!cltape_address_reach(call, NULL, CLTAPE_ARG_NUMBER(call, src_ptr), &source))
            return;
        note_read(engine, invocation, &source);
        name_allocation(engine, &source, &window);
    }
    keep(engine, call, &window);
}

static void take_pitch(struct cltape_call *call, const struct cltape_invocation *invocation,
                       enum cltape_parameter_name name)
{
    unsigned position = call->function->positions[name];
    const size_t *pitch = position ? cltape_pointer(invocation->words[position - 1]) : NULL;
    if (pitch)
        call->args[position - 1] = cltape_number(*pitch);
}

static bool window_of_mapping(struct cltape_engine *engine,
                              const struct cltape_invocation *invocation,
                              const struct cltape_object *mem, struct cltape_window *window)
{
    const struct cltape_call *call = invocation->call;
    if (!mem) {
        if (!window_at_pointer(engine, invocation, window))
            return false;
        name_allocation(engine, &window->recorded, window);
        return true;
    }
    struct cltape_call here = *call;
    here.result = cltape_address(invocation->result);
    take_pitch(&here, invocation, CLTAPE_ARG_row_pitch);
    take_pitch(&here, invocation, CLTAPE_ARG_slice_pitch);
    if (!cltape_call_host_layout(call, &mem->mem.description, &window->recorded) ||
        !cltape_call_host_layout(&here, &mem->mem.description, &window->actual))
        return false;
    name_mem(call, mem, window);
    return true;
}

void cltape_transfers_mapped(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *mem = CLTAPE_OBJECT(engine, call, memobj, MEM);
    struct cltape_window window = {0};
    if (!window_of_mapping(engine, invocation, mem, &window))
        return;
    window.is_read_only = CLTAPE_ARG_NUMBER(call, map_flags) == CL_MAP_READ;
    struct transfer *transfer = keep(engine, call, &window);
    if (!transfer)
        return;
    transfer->is_mapping = true;
    transfer->mem = mem;
    if (!window.is_read_only)
        transfer->writable =
            mem ? mem->mem.whole.storage
                : cltape_addresses_place(&engine->addresses, &window.recorded).storage;
    if (transfer->writable)
        transfer->writable->writable_mappings++;
    if (!mem)
        return;
    mem->mem.mappings = g_slist_prepend(mem->mem.mappings, transfer);
    struct cltape_place to = cltape_addresses_place(&engine->addresses, &window.recorded);
    struct cltape_place from = cltape_mem_place(call, CLTAPE_SIDE_ONLY, mem, NULL);
    cltape_effects_copy(engine, invocation, &to, &from);

    /* The program may use the mapping as the host's side of other transfers. */
    if (window.actual.row_pitch == window.recorded.row_pitch &&
        window.actual.slice_pitch == window.recorded.slice_pitch) {
        transfer->area = (struct cltape_area){
            {.begin = window.recorded.start, .end = cltape_layout_end(&window.recorded)},
            cltape_pointer(window.actual.start)};
        cltape_ranges_insert(&engine->addresses.mappings, &transfer->area.range);
    }
}

static struct transfer *find_mapping(const struct cltape_engine *engine, uint64_t ticket)
{
    struct transfer *transfer = find(engine, ticket);
    return transfer && transfer->is_mapping ? transfer : NULL;
}

void cltape_transfers_unmap(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    /* Mappings that had one address may have two here. */
    const struct transfer *mapping = find_mapping(engine, invocation->call->ticket);
    if (mapping)
        CLTAPE_WORD(invocation, ptr) = mapping->window.actual.start;
    cltape_invocation_call(engine, invocation);
}

void cltape_transfers_unmapped(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct transfer *mapping = find_mapping(engine, invocation->call->ticket);
    if (!mapping)
        return;
    if (mapping->mem && !mapping->window.is_read_only) {
        struct cltape_place to = mapping->mem->mem.whole;
        struct cltape_place from =
            cltape_addresses_place(&engine->addresses, &mapping->window.recorded);
        to.layout = mapping->window.in_object;
        cltape_effects_copy(engine, invocation, &to, &from);
    }
    forget(engine, mapping);
}

void cltape_transfers_forget_mappings(struct cltape_engine *engine, struct cltape_object *mem)
{
    while (mem->mem.mappings)
        forget(engine, mem->mem.mappings->data);
}

struct cltape_window *cltape_transfers_window(const struct cltape_engine *engine, uint64_t ticket)
{
    struct transfer *transfer = find(engine, ticket);
    return transfer ? &transfer->window : NULL;
}

bool cltape_transfers_locate(struct cltape_engine *engine, const struct cltape_record *record,
                             struct cltape_window *window)
{
    struct cltape_layout layout = cltape_record_layout(record);
    struct transfer *transfer = find(engine, CLTAPE_FIELD(record, CONTENT_TICKET)->number);
    if (CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_MAPPED) {
        if (!transfer || !transfer->is_mapping)
            return false;
        *window = transfer->window;
        return cltape_layout_size(&layout) == cltape_layout_size(&window->actual);
    }
    if (transfer && !transfer->is_mapping &&
        memcmp(&layout, &transfer->window.recorded, sizeof layout) == 0) {
        *window = transfer->window;
        if (record->type == CLTAPE_RECORD_OUTPUT)
            forget(engine, transfer);
        return true;
    }
    *window = (struct cltape_window){.recorded = layout, .actual = layout};
    window->actual.start = (uintptr_t)cltape_addresses_translate(&engine->addresses, layout.start,
                                                                 cltape_layout_end(&layout));
    name_allocation(engine, &layout, window);
    return window->actual.start;
}
