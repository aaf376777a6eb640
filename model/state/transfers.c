#include "model/state/transfers.h"

struct mapping {
    uint64_t ticket;
    struct cltape_transfer write_back;
};

const char *const cltape_direction_names[CLTAPE_DIRECTION_COUNT] = {
    [CLTAPE_TO_DEVICE] = "to_device",
    [CLTAPE_TO_HOST] = "to_host",
    [CLTAPE_ON_DEVICE] = "on_device",
    [CLTAPE_ON_HOST] = "on_host",
};

GHashTable *cltape_mappings_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static cltape_id allocation_at(const struct cltape_ledger *ledger, uint64_t address)
{
    const struct cltape_recorded_object *allocation = cltape_ledger_allocation_at(ledger, address);
    return allocation ? allocation->id : 0;
}

static uint64_t element_size(const struct cltape_ledger *ledger, cltape_id id)
{
    const struct cltape_recorded_object *mem = cltape_ledger_find(ledger, CLTAPE_MEM, id);
    return mem ? mem->memory.element_size : 0;
}

static struct cltape_transfer measure(const struct cltape_ledger *ledger,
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
        transfer.object = allocation_at(ledger, CLTAPE_ARG_NUMBER(call, ptr));
    if (CLTAPE_HAS(call->function, region)) {
        transfer.bytes = cltape_max(1, cltape_max(element_size(ledger, transfer.object),
                                                  element_size(ledger, transfer.source)));
        transfer.bytes *= cltape_sizes_product(CLTAPE_ARG(call, region));
    }
    return transfer;
}

static struct cltape_transfer initial_data(const struct cltape_ledger *ledger,
                                           const struct cltape_call *call)
{
    const struct cltape_recorded_object *mem =
        cltape_ledger_find(ledger, CLTAPE_MEM, call->result.number);
    if (!mem || !CLTAPE_ARG_NUMBER(call, host_ptr))
        return (struct cltape_transfer){0};
    return (struct cltape_transfer){CLTAPE_TO_DEVICE, mem->id, 0, mem->memory.size};
}

static struct cltape_transfer pointer_copy(const struct cltape_ledger *ledger,
                                           const struct cltape_call *call)
{
    cltape_id to = allocation_at(ledger, CLTAPE_ARG_NUMBER(call, dst_ptr));
    cltape_id from = allocation_at(ledger, CLTAPE_ARG_NUMBER(call, src_ptr));
    uint64_t bytes = CLTAPE_ARG_NUMBER(call, size);
    if (to)
        return (struct cltape_transfer){from ? CLTAPE_ON_DEVICE : CLTAPE_TO_DEVICE, to, from,
                                        bytes};
    return (struct cltape_transfer){from ? CLTAPE_TO_HOST : CLTAPE_ON_HOST, from, 0, bytes};
}

static struct cltape_transfer map(const struct cltape_ledger *ledger, GHashTable *mappings,
                                  const struct cltape_call *call)
{
    uint64_t flags = CLTAPE_ARG_NUMBER(call, map_flags);
    if (flags != CL_MAP_READ && call->ticket) {
        struct mapping mapping = {call->ticket, measure(ledger, call, CLTAPE_TO_DEVICE)};
        g_hash_table_add(mappings, g_memdup2(&mapping, sizeof mapping));
    }
    return measure(ledger, call,
                   flags & CL_MAP_WRITE_INVALIDATE_REGION ? CLTAPE_NO_TRANSFER : CLTAPE_TO_HOST);
}

static struct cltape_transfer unmap(GHashTable *mappings, const struct cltape_call *call)
{
    const struct mapping *mapping = g_hash_table_lookup(mappings, &call->ticket);
    struct cltape_transfer transfer = mapping ? mapping->write_back : (struct cltape_transfer){0};
    g_hash_table_remove(mappings, &call->ticket);
    return transfer;
}

struct cltape_transfer cltape_transfer_of(const struct cltape_ledger *ledger, GHashTable *mappings,
                                          const struct cltape_call *call)
{
    switch (call->function->operation) {
    case CLTAPE_OP_CREATE_MEM:
        return initial_data(ledger, call);
    case CLTAPE_OP_READ:
        return measure(ledger, call, CLTAPE_TO_HOST);
    case CLTAPE_OP_WRITE:
        return measure(ledger, call, CLTAPE_TO_DEVICE);
    case CLTAPE_OP_COPY:
    case CLTAPE_OP_FILL:
        return measure(ledger, call, CLTAPE_ON_DEVICE);
    case CLTAPE_OP_MEMCPY:
        return pointer_copy(ledger, call);
    case CLTAPE_OP_MAP:
        return map(ledger, mappings, call);
    case CLTAPE_OP_UNMAP:
        return unmap(mappings, call);
    default:
        return (struct cltape_transfer){0};
    }
}
