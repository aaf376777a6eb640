#include "replayer/engine/operations/memory_refs.h"

#include <string.h>

typedef cl_int(CL_API_CALL *copy_function)(cl_command_queue, cl_bool, void *, const void *, size_t,
                                           cl_uint, const cl_event *, cl_event *);

struct exchange {
    const cl_icd_dispatch *cl;
    cl_context context;
    cl_command_queue queue;
    uint8_t *bytes;
    size_t size;
    bool writes, is_direct;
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

static cl_int copy(const struct exchange *exchange, const struct cltape_object *mem, cl_mem staging)
{
    const cl_icd_dispatch *cl = exchange->cl;
    const struct cltape_memory *description = &mem->mem.description;
    const size_t origin[3] = {0};
    const size_t region[3] = {description->extent[0], description->extent[1],
                              description->extent[2]};
    cl_mem from = exchange->writes ? staging : mem->handle;
    cl_mem to = exchange->writes ? mem->handle : staging;
    if (description->type == CL_MEM_OBJECT_BUFFER)
        return cl->clEnqueueCopyBuffer(exchange->queue, from, to, 0, 0, exchange->size, 0, NULL,
                                       NULL);
    if (exchange->writes)
        return cl->clEnqueueCopyBufferToImage(exchange->queue, from, to, 0, origin, region, 0, NULL,
                                              NULL);
    return cl->clEnqueueCopyImageToBuffer(exchange->queue, from, to, origin, region, 0, 0, NULL,
                                          NULL);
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

/* The stand-in for a sub-buffer is up to date only around its own commands; its parent always is.
 */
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

static bool exchange_directly(const struct exchange *exchange, const struct cltape_object *mem)
{
    const uint64_t limits = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
    if (mem->mem.description.flags & limits)
        return false;
    return mem->mem.description.type == CL_MEM_OBJECT_BUFFER ? exchange_with_mapping(exchange, mem)
                                                             : exchange_with_image(exchange, mem);
}

/* Through a buffer in between, since the object's flags may keep the host out. */
static bool exchange_with_mem(const struct exchange *exchange, const struct cltape_object *mem)
{
    const cl_icd_dispatch *cl = exchange->cl;
    if (exchange->is_direct && exchange_directly(exchange, mem))
        return true;
    cl_mem staging = cl->clCreateBuffer(exchange->context, CL_MEM_COPY_HOST_PTR, exchange->size,
                                        exchange->bytes, NULL);
    if (!staging)
        return false;
    cl_int status = copy(exchange, mem, staging);
    if (status == CL_SUCCESS)
        status = exchange->writes
                     ? cl->clFinish(exchange->queue)
                     : cl->clEnqueueReadBuffer(exchange->queue, staging, CL_TRUE, 0, exchange->size,
                                               exchange->bytes, 0, NULL, NULL);
    cl->clReleaseMemObject(staging);
    return status == CL_SUCCESS;
}

static bool exchange_with_allocation(const struct exchange *exchange,
                                     const struct cltape_allocation *allocation)
{
    uint8_t *from = exchange->writes ? exchange->bytes : allocation->area.base;
    uint8_t *to = exchange->writes ? allocation->area.base : exchange->bytes;
    return allocation->copier &&
           ((copy_function)allocation->copier)(exchange->queue, CL_TRUE, to, from, exchange->size,
                                               0, NULL, NULL) == CL_SUCCESS;
}

static cl_command_queue create_queue(const struct cltape_engine *engine, cl_context context)
{
    struct cltape_arena arena = {0};
    struct cltape_value devices =
        cltape_info_ask(&arena, engine->playback->driver.slots[CLTAPE_ID_clGetContextInfo], context,
                        CL_CONTEXT_DEVICES);
    cl_device_id device = NULL;
    if (devices.count >= sizeof device)
        memcpy(&device, devices.bytes, sizeof device);
    cltape_arena_release(&arena);
    return device ? engine->cl->clCreateCommandQueue(context, device, 0, NULL) : NULL;
}

static bool exchange_with(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                          struct exchange exchange)
{
    exchange.cl = engine->cl;
    exchange.size = cltape_memory_ref_place(ref).layout.row_size;
    if (ref.mem && ref.mem->handle)
        engine->cl->clGetMemObjectInfo(ref.mem->handle, CL_MEM_CONTEXT, sizeof exchange.context,
                                       &exchange.context, NULL);
    else if (!ref.mem && ref.allocation->is_live)
        exchange.context = ref.allocation->context;
    exchange.queue = exchange.context ? create_queue(engine, exchange.context) : NULL;
    if (!exchange.queue)
        return false;
    bool is_done = ref.mem ? exchange_with_mem(&exchange, ref.mem)
                           : exchange_with_allocation(&exchange, ref.allocation);
    engine->cl->clReleaseCommandQueue(exchange.queue);
    return is_done;
}

bool cltape_memory_ref_read(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                            uint8_t *bytes)
{
    return exchange_with(engine, ref, (struct exchange){.bytes = bytes});
}

bool cltape_memory_ref_write(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                             uint8_t *bytes)
{
    return exchange_with(engine, ref, (struct exchange){.bytes = bytes, .writes = true});
}

bool cltape_memory_ref_read_directly(const struct cltape_engine *engine,
                                     struct cltape_memory_ref ref, uint8_t *bytes)
{
    return exchange_with(engine, ref, (struct exchange){.bytes = bytes, .is_direct = true});
}

bool cltape_memory_ref_write_directly(const struct cltape_engine *engine,
                                      struct cltape_memory_ref ref, uint8_t *bytes)
{
    return exchange_with(engine, ref,
                         (struct exchange){.bytes = bytes, .writes = true, .is_direct = true});
}
