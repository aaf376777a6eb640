/* A signal is a marker whose event the semaphore keeps; a wait is a marker that takes it. */
#include "semaphores.h"

#include "commands.h"
#include "fatal.h"
#include "info.h"
#include "layers.h"
#include "objects.h"

#include <stdatomic.h>
#include <stdlib.h>

/* NOLINTNEXTLINE(clang-diagnostic-reserved-*): OpenCL leaves it for a driver to define */
struct _cl_semaphore_khr {
    const cl_icd_dispatch *dispatch;
    atomic_uint references;
    cl_context context;
    _Atomic(cl_event) signal; /* that no wait has taken yet */
};

static const cl_semaphore_properties_khr binary[] = {CL_SEMAPHORE_TYPE_KHR,
                                                     CL_SEMAPHORE_TYPE_BINARY_KHR, 0};

static cl_icd_dispatch next;

static cl_int check_properties(const cl_semaphore_properties_khr *properties)
{
    if (!properties || !properties[0])
        return CL_INVALID_VALUE;
    for (size_t i = 0; i < COUNT_OF(binary); i++) {
        if (properties[i] != binary[i])
            return CL_INVALID_PROPERTY;
    }
    return CL_SUCCESS;
}

cl_semaphore_khr semaphore_create(cl_context context, const cl_semaphore_properties_khr *properties,
                                  cl_int *status)
{
    cl_int error = object_is_ours(context) ? check_properties(properties) : CL_INVALID_CONTEXT;
    if (status)
        *status = error;
    if (error)
        return NULL;

    cl_semaphore_khr semaphore = allocate(1, sizeof(*semaphore));
    semaphore->dispatch = &faulty_dispatch;
    semaphore->references = 1;
    semaphore->context = context;
    next.clRetainContext(context);
    return semaphore;
}

static void replace_signal(cl_semaphore_khr semaphore, cl_event signal)
{
    if (signal)
        next.clRetainEvent(signal);
    cl_event old = atomic_exchange(&semaphore->signal, signal);
    if (old)
        next.clReleaseEvent(old);
}

cl_int semaphore_retain(cl_semaphore_khr semaphore)
{
    if (!object_is_ours(semaphore))
        return CL_INVALID_SEMAPHORE_KHR;
    semaphore->references++;
    return CL_SUCCESS;
}

cl_int semaphore_release(cl_semaphore_khr semaphore)
{
    if (!object_is_ours(semaphore))
        return CL_INVALID_SEMAPHORE_KHR;
    if (--semaphore->references == 0) {
        replace_signal(semaphore, NULL);
        next.clReleaseContext(semaphore->context);
        free(semaphore);
    }
    return CL_SUCCESS;
}

static bool is_signalled(cl_semaphore_khr semaphore)
{
    cl_event signal = semaphore->signal;
    cl_int state = CL_QUEUED;
    if (signal)
        next.clGetEventInfo(signal, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state, NULL);
    return state == CL_COMPLETE;
}

cl_int semaphore_get_info(cl_semaphore_khr semaphore, cl_semaphore_info_khr name, size_t capacity,
                          void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    if (!object_is_ours(semaphore))
        return CL_INVALID_SEMAPHORE_KHR;
    switch (name) {
    case CL_SEMAPHORE_CONTEXT_KHR:
        return REPLY_VALUE(reply, cl_context, semaphore->context);
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR:
        return REPLY_VALUE(reply, cl_uint, semaphore->references);
    case CL_SEMAPHORE_PROPERTIES_KHR:
        return reply_bytes(reply, binary, sizeof(binary));
    case CL_SEMAPHORE_TYPE_KHR:
        return REPLY_VALUE(reply, cl_semaphore_type_khr, CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_SEMAPHORE_PAYLOAD_KHR:
        return REPLY_VALUE(reply, cl_semaphore_payload_khr, is_signalled(semaphore));
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int check_list(cl_command_queue queue, cl_uint count, const cl_semaphore_khr *semaphores)
{
    if (!object_is_ours(queue))
        return CL_INVALID_COMMAND_QUEUE;
    if (!count || !semaphores)
        return CL_INVALID_VALUE;

    cl_context context = NULL;
    next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(context), &context, NULL);
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is_ours(semaphores[i]))
            return CL_INVALID_SEMAPHORE_KHR;
        if (semaphores[i]->context != context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_int semaphores_signal(cl_command_queue queue, cl_uint count, const cl_semaphore_khr *semaphores,
                         const cl_semaphore_payload_khr *payloads, cl_uint wait_count,
                         const cl_event *wait_list, cl_event *event)
{
    (void)payloads; /* binary semaphores have none */
    struct chain chain = {.queue = queue};
    cl_int status = check_list(queue, count, semaphores);
    if (status == CL_SUCCESS)
        status = next.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, &chain.last);
    if (status != CL_SUCCESS)
        return status;
    for (cl_uint i = 0; i < count; i++)
        replace_signal(semaphores[i], chain.last);
    chain_finish(&chain, CL_COMMAND_SEMAPHORE_SIGNAL_KHR, event);
    return next.clFlush(queue); /* other queues may wait on it */
}

static void take_signal(struct chain *chain, cl_semaphore_khr semaphore)
{
    cl_event both[] = {chain->last, atomic_exchange(&semaphore->signal, NULL)};
    if (both[1]) {
        chain_extend(chain, next.clEnqueueMarkerWithWaitList(chain->queue, 2, both, &chain->added));
        next.clReleaseEvent(both[1]);
    }
}

cl_int semaphores_wait(cl_command_queue queue, cl_uint count, const cl_semaphore_khr *semaphores,
                       const cl_semaphore_payload_khr *payloads, cl_uint wait_count,
                       const cl_event *wait_list, cl_event *event)
{
    (void)payloads;
    struct chain chain = {.queue = queue};
    cl_int status = check_list(queue, count, semaphores);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++) {
        if (!semaphores[i]->signal)
            status = CL_INVALID_OPERATION;
    }
    if (status == CL_SUCCESS)
        status = next.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, &chain.last);
    if (status != CL_SUCCESS)
        return status;
    for (cl_uint i = 0; i < count; i++)
        take_signal(&chain, semaphores[i]);
    chain_finish(&chain, CL_COMMAND_SEMAPHORE_WAIT_KHR, event);
    return CL_SUCCESS;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    if (name == CL_PLATFORM_SEMAPHORE_TYPES_KHR)
        return REPLY_VALUE(reply, cl_semaphore_type_khr, CL_SEMAPHORE_TYPE_BINARY_KHR);
    return next.clGetPlatformInfo(platform, name, capacity, value, size);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    if (name == CL_DEVICE_SEMAPHORE_TYPES_KHR)
        return REPLY_VALUE(reply, cl_semaphore_type_khr, CL_SEMAPHORE_TYPE_BINARY_KHR);
    return next.clGetDeviceInfo(device, name, capacity, value, size);
}

void semaphores_install(cl_icd_dispatch *table)
{
    next = *table;
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceInfo = get_device_info;
}
