#include "extras.h"

#include "gl.h"
#include "layers.h"
#include "objects.h"
#include "semaphores.h"

#include <string.h>

static cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield placement,
                               size_t size, void *host, cl_int *status)
{
    (void)placement; /* a CPU has only one place */
    if (!object_is_ours(context))
        return fail_with(CL_INVALID_CONTEXT, status);
    return faulty_layers.clCreateBuffer(context, flags, size, host, status);
}

static cl_command_queue create_queue_khr(cl_context context, cl_device_id device,
                                         const cl_queue_properties *properties, cl_int *status)
{
    if (!object_is_ours(context))
        return fail_with(CL_INVALID_CONTEXT, status);
    return faulty_layers.clCreateCommandQueueWithProperties(context, device, properties, status);
}

static cl_int add(cl_int a, cl_int b)
{
    return (cl_int)((cl_uint)a + (cl_uint)b);
}

void *extras_find(const char *name)
{
    const struct {
        const char *name;
        uintptr_t function;
    } functions[] = {
        {"clAddFAULTY", (uintptr_t)add},
        {"clCreateBufferNV", (uintptr_t)create_buffer_nv},
        {"clCreateCommandQueueWithPropertiesKHR", (uintptr_t)create_queue_khr},
        {"clCreateSemaphoreWithPropertiesKHR", (uintptr_t)semaphore_create},
        {"clRetainSemaphoreKHR", (uintptr_t)semaphore_retain},
        {"clReleaseSemaphoreKHR", (uintptr_t)semaphore_release},
        {"clGetSemaphoreInfoKHR", (uintptr_t)semaphore_get_info},
        {"clEnqueueSignalSemaphoresKHR", (uintptr_t)semaphores_signal},
        {"clEnqueueWaitSemaphoresKHR", (uintptr_t)semaphores_wait},
        {"clCreateFromGLBuffer", (uintptr_t)faulty_dispatch.clCreateFromGLBuffer},
        {"clCreateFromGLTexture", (uintptr_t)faulty_dispatch.clCreateFromGLTexture},
        {"clCreateFromGLTexture2D", (uintptr_t)faulty_dispatch.clCreateFromGLTexture2D},
        {"clEnqueueAcquireGLObjects", (uintptr_t)faulty_dispatch.clEnqueueAcquireGLObjects},
        {"clEnqueueReleaseGLObjects", (uintptr_t)faulty_dispatch.clEnqueueReleaseGLObjects},
        {"clGetGLObjectInfo", (uintptr_t)faulty_dispatch.clGetGLObjectInfo},
        {"clGetGLTextureInfo", (uintptr_t)faulty_dispatch.clGetGLTextureInfo},
        {"clGetGLContextInfoKHR", (uintptr_t)faulty_dispatch.clGetGLContextInfoKHR},
        {"clCreateFromEGLImageKHR", (uintptr_t)faulty_dispatch.clCreateFromEGLImageKHR},
        {"clEnqueueAcquireEGLObjectsKHR", (uintptr_t)faulty_layers.clEnqueueAcquireGLObjects},
        {"clEnqueueReleaseEGLObjectsKHR", (uintptr_t)faulty_layers.clEnqueueReleaseGLObjects},
        {"clCreateFromVA_APIMediaSurfaceINTEL", (uintptr_t)gl_create_from_va_surface},
        {"clEnqueueAcquireVA_APIMediaSurfacesINTEL",
         (uintptr_t)faulty_layers.clEnqueueAcquireGLObjects},
        {"clEnqueueReleaseVA_APIMediaSurfacesINTEL",
         (uintptr_t)faulty_layers.clEnqueueReleaseGLObjects},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(name, functions[i].name) == 0)
            return (void *)functions[i].function;
    }
    return NULL;
}
