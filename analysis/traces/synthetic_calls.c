#include "analysis/traces/synthetic_calls.h"

#include "common/id_table.h"

enum {
    PAGE = 4096
};

static uint64_t make(struct cltape_synthetic_calls *synthetic, const struct cltape_call *call)
{
    uint64_t number = cltape_composer_enter(synthetic->composer, call);
    cltape_composer_leave(synthetic->composer, call);
    return number;
}

static struct cltape_call prepare(enum cltape_function_id function, cltape_id queue)
{
    struct cltape_call call = cltape_call_recast(&(struct cltape_call){0}, function);
    CLTAPE_SET_ARG(&call, command_queue, cltape_handle(queue));
    return call;
}

uint64_t cltape_synthetic_finish(struct cltape_synthetic_calls *synthetic, cltape_id queue)
{
    struct cltape_call call = prepare(CLTAPE_ID_clFinish, queue);
    return make(synthetic, &call);
}

/* Gives a call a ticket, and returns an unused host address for it. The addresses are pages apart,
 * so that an exported program gets a block of memory for each. */
static uint64_t take_host_memory(struct cltape_synthetic_calls *synthetic, struct cltape_call *call,
                                 uint64_t size)
{
    uint64_t address = synthetic->graph->free_address + synthetic->host_bytes;
    synthetic->host_bytes += (size / PAGE + 2) * PAGE;
    call->ticket = synthetic->graph->free_ticket + synthetic->tickets++;
    return address;
}

static void add_contents(struct cltape_synthetic_calls *synthetic, enum cltape_record_type type,
                         uint64_t ticket, cltape_id object, struct cltape_layout layout,
                         GBytes *contents)
{
    size_t size;
    const void *bytes = g_bytes_get_data(contents, &size);

    struct cltape_value span[] = {cltape_number(0), cltape_number(size)};
    struct cltape_value fields[] = {
        cltape_number(ticket),
        cltape_handle(object),
        cltape_number(0),
        cltape_numbers_pack(&synthetic->composer->arena, &layout, CLTAPE_LAYOUT_FIELD_COUNT),
        cltape_list_of(span, G_N_ELEMENTS(span)),
        cltape_bytes(bytes, size),
    };
    cltape_composer_add(synthetic->composer, type, cltape_list_of(fields, G_N_ELEMENTS(fields)));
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

uint64_t cltape_synthetic_transfer(struct cltape_synthetic_calls *synthetic, cltape_id queue,
                                   const struct cltape_memory *memory, GBytes *contents)
{
    struct cltape_call call = prepare(transfer_function(synthetic->graph, memory, contents), queue);
    uint64_t host = take_host_memory(synthetic, &call, memory->size);
    bool fills_allocation = contents && CLTAPE_HAS(call.function, src_ptr);
    struct cltape_value origin[] = {cltape_number(0), cltape_number(0), cltape_number(0)};
    CLTAPE_SET_ARG(&call, memobj, cltape_handle(memory->id));
    CLTAPE_SET_ARG(&call, blocking, cltape_number(CL_TRUE));
    CLTAPE_SET_ARG(&call, size, cltape_number(memory->size));
    CLTAPE_SET_ARG(&call, origin, cltape_list_of(origin, G_N_ELEMENTS(origin)));
    CLTAPE_SET_ARG(&call, region,
                   cltape_numbers_pack(&synthetic->composer->arena, memory->extent,
                                       G_N_ELEMENTS(memory->extent)));
    CLTAPE_SET_ARG(&call, ptr, cltape_address(fills_allocation ? memory->address : host));
    CLTAPE_SET_ARG(&call, src_ptr, cltape_address(fills_allocation ? host : memory->address));
    struct cltape_layout layout = cltape_layout_linear(host, memory->size);
    if (memory->element_size)
        cltape_call_host_layout(&call, memory, &layout);
    if (contents) {
        add_contents(synthetic, CLTAPE_RECORD_INPUT, call.ticket, memory->id, layout, contents);
        return make(synthetic, &call);
    }
    call.flags = CLTAPE_CALL_EXCLUSIVE;
    uint64_t number = make(synthetic, &call);
    g_autoptr(GBytes) zeroes = g_bytes_new_take(g_malloc0(memory->size), memory->size);
    add_contents(synthetic, CLTAPE_RECORD_OUTPUT, call.ticket, memory->id, layout, zeroes);
    return number;
}

void cltape_synthetic_initialise(struct cltape_synthetic_calls *synthetic,
                                 struct cltape_call *creation, GBytes *contents)
{
    uint64_t host = take_host_memory(synthetic, creation, g_bytes_get_size(contents)),
             flags = CLTAPE_ARG_NUMBER(creation, flags);
    const struct cltape_value *given = CLTAPE_ARG(creation, image_desc);
    if (given->type == CLTAPE_VALUE_LIST) {
        struct cltape_value desc =
            cltape_composer_list(synthetic->composer, given->items, given->count);
        desc.items[CLTAPE_DESC_ROW_PITCH] = desc.items[CLTAPE_DESC_SLICE_PITCH] = cltape_number(0);
        CLTAPE_SET_ARG(creation, image_desc, desc);
    }
    CLTAPE_SET_ARG(creation, row_pitch, cltape_number(0));
    CLTAPE_SET_ARG(creation, slice_pitch, cltape_number(0));
    CLTAPE_SET_ARG(creation, ptr, cltape_address(host));
    CLTAPE_SET_ARG(
        creation, flags,
        cltape_number(flags & CL_MEM_USE_HOST_PTR ? flags : flags | CL_MEM_COPY_HOST_PTR));
    add_contents(synthetic, CLTAPE_RECORD_INPUT, creation->ticket, 0,
                 cltape_layout_linear(host, g_bytes_get_size(contents)), contents);
}
