#include "info.h"

#include <string.h>

cl_int reply_bytes(struct reply reply, const void *bytes, size_t size)
{
    if (reply.value && reply.capacity < size)
        return CL_INVALID_VALUE;
    if (reply.value && size)
        memcpy(reply.value, bytes, size);
    if (reply.size)
        *reply.size = size;
    return CL_SUCCESS;
}

cl_int reply_string(struct reply reply, const char *string)
{
    return reply_bytes(reply, string, strlen(string) + 1);
}
