/* A layer that makes the driver do only what the specification demands about host memory:
 *
 * - The bytes of a non-blocking read or map reach the host in the next wait or finish, and not when
 *   the event is complete.
 * - With CAUTIOUS_COPIES set, a buffer works on a copy of its CL_MEM_USE_HOST_PTR memory. */
#include "format/api/api.h"

#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT cl_int clGetLayerInfo(cl_uint name, size_t room, void *answer, size_t *size);
EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                          const cl_icd_dispatch **own);

static const cl_icd_dispatch *next;

/* There is one such transfer, and one such mapping, at a time. */
static struct {
    void *to, *from;
    size_t size;
} late, mapping;
static char staging[1 << 16];

static cl_int deliver(cl_int status)
{
    if (late.to)
        memcpy(late.to, late.from, late.size);
    late.to = NULL;
    return status;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *to, cl_uint count, const cl_event *events,
                          cl_event *event)
{
    if (!blocks)
        late.to = to, late.size = size, to = late.from = staging;
    return next->clEnqueueReadBuffer(queue, buffer, blocks, offset, size, to, count, events, event);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint count, const cl_event *events,
                        cl_event *event, cl_int *status)
{
    void *bytes = next->clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, count,
                                           events, event, status);
    if (blocks)
        return bytes;
    late.to = staging, late.from = bytes, late.size = size;
    mapping = late;
    return staging;
}

static cl_int unmap(cl_command_queue queue, cl_mem buffer, void *bytes, cl_uint count,
                    const cl_event *events, cl_event *event)
{
    if (bytes == staging)
        bytes = memcpy(mapping.from, staging, mapping.size);
    return next->clEnqueueUnmapMemObject(queue, buffer, bytes, count, events, event);
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return deliver(next->clWaitForEvents(count, events));
}

static cl_int finish(cl_command_queue queue)
{
    return deliver(next->clFinish(queue));
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    if (flags & CL_MEM_USE_HOST_PTR && getenv("CAUTIOUS_COPIES"))
        flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    return next->clCreateBuffer(context, flags, size, host, status);
}

/* Loaders ask only for the version of the interface. */
cl_int clGetLayerInfo(cl_uint name, size_t room, void *answer, size_t *size)
{
    const cl_uint version_query = 0x4240, version = 100;
    if (name != version_query || room < sizeof version)
        return CL_INVALID_VALUE;
    memcpy(answer, &version, sizeof version);
    if (size)
        *size = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                   const cl_icd_dispatch **own)
{
    static const cl_icd_dispatch functions = {
        .clCreateBuffer = create_buffer,
        .clEnqueueReadBuffer = read_buffer,
        .clEnqueueMapBuffer = map_buffer,
        .clEnqueueUnmapMemObject = unmap,
        .clWaitForEvents = wait_for_events,
        .clFinish = finish,
    };
    const cl_uint all = sizeof functions / sizeof(void *);
    next = target;
    *own_count = count < all ? count : all;
    *own = &functions;
    return CL_SUCCESS;
}
