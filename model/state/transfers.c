#include "model/state/transfers.h"

const char *const cltape_direction_names[CLTAPE_DIRECTION_COUNT] = {
    [CLTAPE_TO_DEVICE] = "to_device",
    [CLTAPE_TO_HOST] = "to_host",
    [CLTAPE_ON_DEVICE] = "on_device",
    [CLTAPE_ON_HOST] = "on_host",
};

void cltape_transfer_tracker_init(struct cltape_transfer_tracker *transfers)
{
    *transfers = (struct cltape_transfer_tracker){
        .mappings = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void cltape_transfer_tracker_release(struct cltape_transfer_tracker *transfers)
{
    g_hash_table_unref(transfers->mappings);
}

static struct cltape_transfer measure(const struct cltape_object_tracker *objects,
                                      const struct cltape_call *call,
                                      enum cltape_direction direction)
{
    struct cltape_transfer transfer = {
        .direction = direction,
        .object = CLTAPE_ARG_ID(call, memobj) | CLTAPE_ARG_ID(call, dst),
        .source = CLTAPE_ARG_ID(call, src),
        .bytes = CLTAPE_ARG_NUMBER(call, size),
    };
    if (!transfer.object)
        transfer.object = cltape_memory_behind(objects, call, CLTAPE_ARG(call, ptr));
    if (CLTAPE_HAS(call->function, region)) {
        uint64_t element_size =
            cltape_max(cltape_memory_description(objects, transfer.object).element_size,
                       cltape_memory_description(objects, transfer.source).element_size);
        transfer.bytes = MAX(element_size, 1) * cltape_sizes_product(CLTAPE_ARG(call, region));
    }
    return transfer;
}

static struct cltape_transfer initial_data(const struct cltape_object_tracker *objects,
                                           const struct cltape_call *call)
{
    struct cltape_memory memory = cltape_memory_description(objects, call->result.number);
    if (!memory.id || !CLTAPE_ARG_NUMBER(call, host_ptr))
        return (struct cltape_transfer){0};
    return (struct cltape_transfer){CLTAPE_TO_DEVICE, memory.id, 0, memory.size};
}

static struct cltape_transfer pointer_copy(const struct cltape_object_tracker *objects,
                                           const struct cltape_call *call)
{
    cltape_id to = cltape_memory_behind(objects, call, CLTAPE_ARG(call, dst_ptr));
    cltape_id from = cltape_memory_behind(objects, call, CLTAPE_ARG(call, src_ptr));
    uint64_t bytes = CLTAPE_ARG_NUMBER(call, size);
    if (to)
        return (struct cltape_transfer){from ? CLTAPE_ON_DEVICE : CLTAPE_TO_DEVICE, to, from,
                                        bytes};
    return (struct cltape_transfer){from ? CLTAPE_TO_HOST : CLTAPE_ON_HOST, from, 0, bytes};
}

static struct cltape_transfer unmap(struct cltape_transfer_tracker *transfers, uint64_t ticket)
{
    g_autofree struct cltape_open_mapping *mapping = NULL;
    if (!g_hash_table_steal_extended(transfers->mappings, cltape_pointer(ticket), NULL,
                                     (void **)&mapping))
        return (struct cltape_transfer){0};
    if (mapping->range.end)
        cltape_ranges_remove(&transfers->ranges, &mapping->range);
    return mapping->write_back;
}

static struct cltape_transfer map(struct cltape_transfer_tracker *transfers,
                                  const struct cltape_object_tracker *objects,
                                  const struct cltape_call *call)
{
    uint64_t flags = CLTAPE_ARG_NUMBER(call, map_flags);
    struct cltape_open_mapping *mapping = g_new(struct cltape_open_mapping, 1);
    *mapping = (struct cltape_open_mapping){call->number, call->ticket, .write_back = {0}};
    if (flags != CL_MAP_READ && call->ticket)
        mapping->write_back = measure(objects, call, CLTAPE_TO_DEVICE);
    unmap(transfers, call->ticket); /* a damaged trace may repeat a ticket */
    g_hash_table_insert(transfers->mappings, cltape_pointer(call->ticket), mapping);

    struct cltape_memory memory = cltape_memory_description(objects, CLTAPE_ARG_ID(call, memobj));
    struct cltape_layout layout;
    if (memory.id && !memory.address && cltape_call_host_layout(call, &memory, &layout)) {
        mapping->range =
            (struct cltape_range){.begin = layout.start, .end = cltape_layout_end(&layout)};
        cltape_ranges_insert(&transfers->ranges, &mapping->range);
    }
    return measure(objects, call,
                   flags & CL_MAP_WRITE_INVALIDATE_REGION ? CLTAPE_NO_TRANSFER : CLTAPE_TO_HOST);
}

static struct cltape_transfer transfer_of(struct cltape_transfer_tracker *transfers,
                                          const struct cltape_object_tracker *objects,
                                          const struct cltape_call *call)
{
    switch (call->function->operation) {
    case CLTAPE_OP_CREATE_MEM:
        return initial_data(objects, call);
    case CLTAPE_OP_READ:
        return measure(objects, call, CLTAPE_TO_HOST);
    case CLTAPE_OP_WRITE:
        return measure(objects, call, CLTAPE_TO_DEVICE);
    case CLTAPE_OP_COPY:
    case CLTAPE_OP_FILL:
        return measure(objects, call, CLTAPE_ON_DEVICE);
    case CLTAPE_OP_MEMCPY:
        return pointer_copy(objects, call);
    case CLTAPE_OP_MAP:
        return map(transfers, objects, call);
    case CLTAPE_OP_UNMAP:
        return unmap(transfers, call->ticket);
    default:
        return (struct cltape_transfer){0};
    }
}

void cltape_transfer_tracker_follow(struct cltape_transfer_tracker *transfers,
                                    const struct cltape_object_tracker *objects,
                                    const struct cltape_call *call)
{
    transfers->latest = cltape_call_succeeded(call) ? transfer_of(transfers, objects, call)
                                                    : (struct cltape_transfer){0};
}

const struct cltape_open_mapping *cltape_mapping_at(const struct cltape_transfer_tracker *transfers,
                                                    uint64_t address)
{
    const struct cltape_open_mapping *newest = NULL;
    CLTAPE_FOR_EACH_OVERLAP (range, &transfers->ranges, address, address + 1) {
        const struct cltape_open_mapping *mapping =
            CLTAPE_CONTAINER_OF(range, struct cltape_open_mapping, range);
        newest = newest && newest->call > mapping->call ? newest : mapping;
    }
    return newest;
}
