#include "replayer/engine/core/request.h"

#include <string.h>

struct cltape_request cltape_request_as(const struct cltape_request *request,
                                        enum cltape_function_id function)
{
    struct cltape_request other = *request;
    other.function = &cltape_functions[function];
    memset(other.words, 0, sizeof other.words);
    for (size_t name = 0; name < CLTAPE_PARAMETER_NAME_COUNT; name++) {
        unsigned from = request->function->positions[name], to = other.function->positions[name];
        if (from && to)
            other.words[to - 1] = request->words[from - 1];
    }
    return other;
}

void cltape_request_send(struct cltape_request *request, cltape_entry_point entry_point)
{
    const struct cltape_function *function = request->function;
    if (CLTAPE_HAS(function, errcode_ret))
        CLTAPE_WORD(request, errcode_ret) = (uintptr_t)&request->status;
    request->status = CL_SUCCESS;
    request->result = function->invoke(entry_point, request->words);
    if (function->result.kind == CLTAPE_KIND_STATUS)
        request->status = (cl_int)request->result;
    else if (function->result.kind != CLTAPE_KIND_NOTHING && !request->result &&
             request->status == CL_SUCCESS)
        request->status = CLTAPE_NULL_RESULT;
}

void *cltape_room(struct cltape_arena *arena, size_t count, size_t size)
{
    void *room = cltape_arena_alloc(arena, count, size);
    if (!room)
        g_error("out of memory");
    return memset(room, 0, count * size);
}
