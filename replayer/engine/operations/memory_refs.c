#include "replayer/engine/operations/memory_refs.h"

#include <string.h>

struct exchange {
    const cl_icd_dispatch *cl;
    cl_command_queue queue;
    uint8_t *bytes;
    size_t size;
    bool writes;
};

struct cltape_memory_ref cltape_memory_ref_find(const struct cltape_engine *engine, cltape_id id)
{
    struct cltape_value handle = cltape_handle(id);
    const struct cltape_object *mem = cltape_object_lookup(engine, &handle, CLTAPE_MEM);
    if (cltape_id_type(id) != CLTAPE_ALLOCATION)
        return (struct cltape_memory_ref){.mem = mem && mem->handle ? mem : NULL};
    struct cltape_allocation *allocation = cltape_addresses_next(&engine->addresses, NULL);
    while (allocation && allocation->storage.owner != id)
        allocation = cltape_addresses_next(&engine->addresses, allocation);
    return (struct cltape_memory_ref){.allocation = allocation};
}

cltape_id cltape_memory_ref_id(struct cltape_memory_ref ref)
{
    return ref.mem ? ref.mem->id : ref.allocation->storage.owner;
}

struct cltape_place cltape_memory_ref_place(struct cltape_memory_ref ref)
{
    if (ref.mem)
        return ref.mem->mem.whole;
    const struct cltape_range *range = &ref.allocation->area.range;
    return (struct cltape_place){.storage = &ref.allocation->storage,
                                 .layout = cltape_layout_linear(0, range->end - range->begin)};
}

uint8_t *cltape_memory_ref_alloc(struct cltape_memory_ref ref)
{
    return g_try_malloc0(cltape_memory_ref_place(ref).layout.row_size);
}

struct cltape_driver_memory cltape_memory_ref_describe(struct cltape_memory_ref ref)
{
    struct cltape_driver_memory memory = {0};
    if (ref.mem) {
        memory.description = ref.mem->mem.description;
        memory.handle = ref.mem->handle;
    } else if (ref.allocation->is_live) {
        memory.base = ref.allocation->area.base;
        memory.context = ref.allocation->context;
        memory.copier = ref.allocation->copier;
    }
    memory.description.size = cltape_memory_ref_place(ref).layout.row_size;
    return memory;
}

static bool exchange_with_image(const struct exchange *exchange, const struct cltape_object *image)
{
    const uint64_t *extent = image->mem.description.extent;
    const size_t origin[3] = {0}, region[3] = {extent[0], extent[1], extent[2]};
    if (exchange->writes)
        return exchange->cl->clEnqueueWriteImage(exchange->queue, image->handle, CL_TRUE, origin,
                                                 region, 0, 0, exchange->bytes, 0, NULL,
                                                 NULL) == CL_SUCCESS &&
               exchange->cl->clFinish(exchange->queue) == CL_SUCCESS;
    return exchange->cl->clEnqueueReadImage(exchange->queue, image->handle, CL_TRUE, origin, region,
                                            0, 0, exchange->bytes, 0, NULL, NULL) == CL_SUCCESS;
}

/* An imitated sub-buffer is up to date only around its own commands; its parent always is. */
static bool exchange_with_mapping(const struct exchange *exchange,
                                  const struct cltape_object *buffer)
{
    const cl_icd_dispatch *cl = exchange->cl;
    const struct cltape_object *parent = buffer->mem.parent;
    bool takes_parent = buffer->is_imitation && parent && parent->handle;
    cl_mem mem = takes_parent ? parent->handle : buffer->handle;
    void *mapping = cl->clEnqueueMapBuffer(
        exchange->queue, mem, CL_TRUE, exchange->writes ? CL_MAP_WRITE : CL_MAP_READ,
        takes_parent ? buffer->mem.description.offset : 0, exchange->size, 0, NULL, NULL, NULL);
    cl_event unmapped;
    if (!mapping)
        return false;
    memcpy(exchange->writes ? mapping : exchange->bytes,
           exchange->writes ? exchange->bytes : mapping, exchange->size);
    if (cl->clEnqueueUnmapMemObject(exchange->queue, mem, mapping, 0, NULL, &unmapped) !=
        CL_SUCCESS)
        return false;
    cl_int status = cl->clWaitForEvents(1, &unmapped);
    cl->clReleaseEvent(unmapped);
    return status == CL_SUCCESS;
}

static bool exchange_directly(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                              uint8_t *bytes, bool writes)
{
    const uint64_t limits = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
    struct cltape_driver_memory memory = cltape_memory_ref_describe(ref);
    if (!memory.handle || memory.description.flags & limits)
        return false;
    struct exchange exchange = {engine->cl, cltape_driver_memory_create_queue(engine->cl, &memory),
                                bytes, memory.description.size, writes};
    if (!exchange.queue)
        return false;
    bool is_done = memory.description.type == CL_MEM_OBJECT_BUFFER
                       ? exchange_with_mapping(&exchange, ref.mem)
                       : exchange_with_image(&exchange, ref.mem);
    engine->cl->clReleaseCommandQueue(exchange.queue);
    return is_done;
}

bool cltape_memory_ref_read(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                            uint8_t *bytes)
{
    struct cltape_driver_memory memory = cltape_memory_ref_describe(ref);
    return cltape_driver_memory_read(engine->cl, &memory, bytes);
}

bool cltape_memory_ref_write(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                             uint8_t *bytes)
{
    struct cltape_driver_memory memory = cltape_memory_ref_describe(ref);
    return cltape_driver_memory_write(engine->cl, &memory, bytes);
}

bool cltape_memory_ref_read_directly(const struct cltape_engine *engine,
                                     struct cltape_memory_ref ref, uint8_t *bytes)
{
    return exchange_directly(engine, ref, bytes, false) ||
           cltape_memory_ref_read(engine, ref, bytes);
}

bool cltape_memory_ref_write_directly(const struct cltape_engine *engine,
                                      struct cltape_memory_ref ref, uint8_t *bytes)
{
    return exchange_directly(engine, ref, bytes, true) ||
           cltape_memory_ref_write(engine, ref, bytes);
}
