#include "common/driver_memory.h"

#include "format/call/info.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    POLL_MICROSECONDS = 100
};

typedef cl_int(CL_API_CALL *copy_function)(cl_command_queue, cl_bool, void *, const void *, size_t,
                                           cl_uint, const cl_event *, cl_event *);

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

static cl_command_queue create_queue(const cl_icd_dispatch *cl,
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

static cl_int enqueue_copy(const cl_icd_dispatch *cl, cl_command_queue queue,
                           const struct cltape_driver_memory *memory, cl_mem staging, bool writes)
{
    const struct cltape_memory *description = &memory->description;
    const uint64_t *extent = description->extent;
    const size_t origin[3] = {0}, region[3] = {extent[0], extent[1], extent[2]};
    cl_mem from = writes ? staging : memory->handle;
    cl_mem to = writes ? memory->handle : staging;
    if (description->type == CL_MEM_OBJECT_BUFFER)
        return cl->clEnqueueCopyBuffer(queue, from, to, 0, 0, description->size, 0, NULL, NULL);
    if (writes)
        return cl->clEnqueueCopyBufferToImage(queue, from, to, 0, origin, region, 0, NULL, NULL);
    return cl->clEnqueueCopyImageToBuffer(queue, from, to, origin, region, 0, 0, NULL, NULL);
}

/* The bytes pass through a buffer of our own, to which the host has access. */
static bool copy_mem(const cl_icd_dispatch *cl, cl_command_queue queue,
                     const struct cltape_driver_memory *memory, uint8_t *bytes, bool writes)
{
    size_t size = memory->description.size;
    cl_mem staging =
        cl->clCreateBuffer(context_of(cl, memory), CL_MEM_COPY_HOST_PTR, size, bytes, NULL);
    if (!staging)
        return false;
    cl_int status = enqueue_copy(cl, queue, memory, staging, writes);
    if (status == CL_SUCCESS)
        status = writes ? cl->clFinish(queue)
                        : cl->clEnqueueReadBuffer(queue, staging, CL_TRUE, 0, size, bytes, 0, NULL,
                                                  NULL);
    cl->clReleaseMemObject(staging);
    return status == CL_SUCCESS;
}

static bool copy_image_directly(const cl_icd_dispatch *cl, cl_command_queue queue,
                                const struct cltape_driver_memory *memory, uint8_t *bytes,
                                bool writes)
{
    const uint64_t *extent = memory->description.extent;
    const size_t origin[3] = {0}, region[3] = {extent[0], extent[1], extent[2]};
    if (writes)
        return cl->clEnqueueWriteImage(queue, memory->handle, CL_TRUE, origin, region, 0, 0, bytes,
                                       0, NULL, NULL) == CL_SUCCESS &&
               cl->clFinish(queue) == CL_SUCCESS;
    return cl->clEnqueueReadImage(queue, memory->handle, CL_TRUE, origin, region, 0, 0, bytes, 0,
                                  NULL, NULL) == CL_SUCCESS;
}

static bool copy_directly(const cl_icd_dispatch *cl, cl_command_queue queue,
                          const struct cltape_driver_memory *memory, uint8_t *bytes, bool writes)
{
    if (memory->description.type != CL_MEM_OBJECT_BUFFER)
        return copy_image_directly(cl, queue, memory, bytes, writes);
    cl_mem mem = memory->mapped_parent ? memory->mapped_parent : memory->handle;
    size_t offset = memory->mapped_parent ? memory->description.offset : 0,
           size = memory->description.size;
    void *mapping = cl->clEnqueueMapBuffer(queue, mem, CL_TRUE, writes ? CL_MAP_WRITE : CL_MAP_READ,
                                           offset, size, 0, NULL, NULL, NULL);
    cl_event unmapped;
    if (!mapping)
        return false;
    memcpy(writes ? mapping : bytes, writes ? bytes : mapping, size);
    if (cl->clEnqueueUnmapMemObject(queue, mem, mapping, 0, NULL, &unmapped) != CL_SUCCESS)
        return false;
    cl_int status = cl->clWaitForEvents(1, &unmapped);
    cl->clReleaseEvent(unmapped);
    return status == CL_SUCCESS;
}

static bool copy(const cl_icd_dispatch *cl, const struct cltape_driver_memory *memory,
                 uint8_t *bytes, bool writes)
{
    cl_command_queue queue = create_queue(cl, memory);
    if (!queue)
        return false;
    copy_function copier = (copy_function)memory->copier;
    uint8_t *from = writes ? bytes : memory->base, *to = writes ? memory->base : bytes;
    bool is_done = memory->handle
                       ? (memory->is_direct && copy_directly(cl, queue, memory, bytes, writes)) ||
                             copy_mem(cl, queue, memory, bytes, writes)
                       : copier && copier(queue, CL_TRUE, to, from, memory->description.size, 0,
                                          NULL, NULL) == CL_SUCCESS;
    cl->clReleaseCommandQueue(queue);
    return is_done;
}

bool cltape_driver_memory_read(const cl_icd_dispatch *cl, const struct cltape_driver_memory *memory,
                               uint8_t *bytes)
{
    return copy(cl, memory, bytes, false);
}

bool cltape_driver_memory_write(const cl_icd_dispatch *cl,
                                const struct cltape_driver_memory *memory, uint8_t *bytes)
{
    return copy(cl, memory, bytes, true);
}

double cltape_events_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

cl_int cltape_event_status(const cl_icd_dispatch *cl, cl_event event)
{
    cl_int status = CL_QUEUED;
    cl_int error =
        cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return error == CL_SUCCESS ? status : error;
}

bool cltape_event_await(const cl_icd_dispatch *cl, cl_event event, cl_int status, double deadline)
{
    if (status == CL_COMPLETE && deadline == HUGE_VAL) {
        cl->clWaitForEvents(1, &event);
        return true;
    }
    while (cltape_event_status(cl, event) > status) {
        if (cltape_events_now() >= deadline)
            return false;
        g_usleep(POLL_MICROSECONDS);
    }
    return true;
}
