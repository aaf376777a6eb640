#include "common/driver_memory.h"

#include "format/call/info.h"

#include <string.h>

typedef cl_int(CL_API_CALL *copy_function)(cl_command_queue, cl_bool, void *, const void *, size_t,
                                           cl_uint, const cl_event *, cl_event *);

struct memory_copy {
    const cl_icd_dispatch *cl;
    const struct cltape_driver_memory *memory;
    uint8_t *bytes;
    bool writes;
    cl_command_queue queue;
};

cl_mem cltape_driver_memory_create(const cl_icd_dispatch *cl, cl_context context,
                                   const struct cltape_memory *description, cl_mem_flags flags)
{
    if (description->type == CL_MEM_OBJECT_BUFFER)
        return cl->clCreateBuffer(context, flags, description->size, NULL, NULL);
    cl_image_format format = {(cl_uint)description->channel_order,
                              (cl_uint)description->channel_type};
    bool is_array_1d = description->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    cl_image_desc desc = {
        .image_type = (cl_mem_object_type)description->type,
        .image_width = description->extent[0],
        .image_height = description->extent[1],
        .image_depth = description->extent[2],
        .image_array_size = description->extent[is_array_1d ? 1 : 2],
    };
    if (description->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        desc.buffer = cl->clCreateBuffer(context, flags, description->size, NULL, NULL);
    cl_mem image = cl->clCreateImage(context, flags, &format, &desc, NULL, NULL);
    if (desc.buffer)
        cl->clReleaseMemObject(desc.buffer);
    return image;
}

static cl_context context_of(const cl_icd_dispatch *cl, const struct cltape_driver_memory *memory)
{
    cl_context context = memory->context;
    if (memory->handle)
        cl->clGetMemObjectInfo(memory->handle, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    return context;
}

cl_command_queue cltape_driver_memory_create_queue(const cl_icd_dispatch *cl,
                                                   const struct cltape_driver_memory *memory)
{
    cl_context context = context_of(cl, memory);
    if (!context)
        return NULL;
    struct cltape_arena arena = {0};
    struct cltape_value devices = cltape_info_ask(&arena, (cltape_entry_point)cl->clGetContextInfo,
                                                  context, CL_CONTEXT_DEVICES);
    cl_device_id device = NULL;
    if (devices.count >= sizeof device)
        memcpy(&device, devices.bytes, sizeof device);
    cltape_arena_release(&arena);
    return device ? cl->clCreateCommandQueue(context, device, 0, NULL) : NULL;
}

static cl_int enqueue_copy(const struct memory_copy *copy, cl_mem staging)
{
    const cl_icd_dispatch *cl = copy->cl;
    const struct cltape_memory *description = &copy->memory->description;
    const uint64_t *extent = description->extent;
    const size_t origin[3] = {0}, region[3] = {extent[0], extent[1], extent[2]};
    cl_mem from = copy->writes ? staging : copy->memory->handle;
    cl_mem to = copy->writes ? copy->memory->handle : staging;
    if (description->type == CL_MEM_OBJECT_BUFFER)
        return cl->clEnqueueCopyBuffer(copy->queue, from, to, 0, 0, description->size, 0, NULL,
                                       NULL);
    if (copy->writes)
        return cl->clEnqueueCopyBufferToImage(copy->queue, from, to, 0, origin, region, 0, NULL,
                                              NULL);
    return cl->clEnqueueCopyImageToBuffer(copy->queue, from, to, origin, region, 0, 0, NULL, NULL);
}

/* The bytes pass through a buffer of our own, to which the host has access. */
static bool copy_mem(const struct memory_copy *copy)
{
    const cl_icd_dispatch *cl = copy->cl;
    size_t size = copy->memory->description.size;
    cl_mem staging = cl->clCreateBuffer(context_of(cl, copy->memory), CL_MEM_COPY_HOST_PTR, size,
                                        copy->bytes, NULL);
    if (!staging)
        return false;
    cl_int status = enqueue_copy(copy, staging);
    if (status == CL_SUCCESS)
        status = copy->writes ? cl->clFinish(copy->queue)
                              : cl->clEnqueueReadBuffer(copy->queue, staging, CL_TRUE, 0, size,
                                                        copy->bytes, 0, NULL, NULL);
    cl->clReleaseMemObject(staging);
    return status == CL_SUCCESS;
}

static bool copy_allocation(const struct memory_copy *copy)
{
    const struct cltape_driver_memory *memory = copy->memory;
    uint8_t *from = copy->writes ? copy->bytes : memory->base;
    uint8_t *to = copy->writes ? memory->base : copy->bytes;
    return memory->copier &&
           ((copy_function)memory->copier)(copy->queue, CL_TRUE, to, from, memory->description.size,
                                           0, NULL, NULL) == CL_SUCCESS;
}

static bool run(struct memory_copy copy)
{
    copy.queue = cltape_driver_memory_create_queue(copy.cl, copy.memory);
    if (!copy.queue)
        return false;
    bool is_done = copy.memory->handle ? copy_mem(&copy) : copy_allocation(&copy);
    copy.cl->clReleaseCommandQueue(copy.queue);
    return is_done;
}

bool cltape_driver_memory_read(const cl_icd_dispatch *cl, const struct cltape_driver_memory *memory,
                               uint8_t *bytes)
{
    return run((struct memory_copy){cl, memory, bytes, false, NULL});
}

bool cltape_driver_memory_write(const cl_icd_dispatch *cl,
                                const struct cltape_driver_memory *memory, uint8_t *bytes)
{
    return run((struct memory_copy){cl, memory, bytes, true, NULL});
}
