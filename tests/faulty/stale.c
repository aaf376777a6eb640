/* New buffers that hold irregular bytes, as those do that a driver takes from freed ones. */
#include "layers.h"
#include "settings.h"

#include <stdlib.h>

static cl_icd_dispatch next;

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    uint8_t *bytes = host || size > settings.max_alloc ? NULL : malloc(size);
    if (!bytes)
        return next.clCreateBuffer(context, flags, size, host, status);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(i % 251 + 1);
    cl_mem buffer = next.clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, bytes, status);
    free(bytes);
    return buffer;
}

void stale_install(cl_icd_dispatch *table)
{
    next = *table;
    if (settings.stale_memory)
        table->clCreateBuffer = create_buffer;
}
