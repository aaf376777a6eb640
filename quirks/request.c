#include "quirks/request.h"

#include "quirks/host.h"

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

void cltape_request_copy_arrays(struct cltape_request *request, struct cltape_arena *arena)
{
    const struct cltape_function *function = request->function;
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct cltape_parameter *parameter = &function->parameters[i];
        const void *array = cltape_pointer(request->words[i]);
        if (!array ||
            (parameter->kind != CLTAPE_KIND_NUMBERS && parameter->kind != CLTAPE_KIND_BYTES))
            continue;
        size_t count = parameter->length
                           ? request->words[function->positions[parameter->length] - 1]
                           : parameter->fixed_length;
        request->words[i] =
            (uintptr_t)cltape_arena_copy(arena, array, count * MAX(parameter->width, 1U));
    }
}

GString *cltape_request_source(const struct cltape_request *request)
{
    const char *const *strings = cltape_pointer(CLTAPE_WORD_OR_0(request, strings));
    if (!strings || !CLTAPE_WORD(request, count))
        return NULL;
    const size_t *lengths = CLTAPE_POINTER(request, lengths);
    g_autoptr(GString) source = g_string_new(NULL);
    for (size_t i = 0; i < CLTAPE_WORD(request, count); i++) {
        if (!strings[i])
            return NULL;
        g_string_append_len(source, strings[i], lengths && lengths[i] ? (gssize)lengths[i] : -1);
        /* Many programs count the NUL in a length, and drivers stop at it. */
        while (source->len && !source->str[source->len - 1])
            g_string_truncate(source, source->len - 1);
    }
    return g_steal_pointer(&source);
}

/* The `properties` of clCreateCommandQueue are flags, and not a list. */
static bool takes_list(const struct cltape_function *function)
{
    int position = CLTAPE_POSITION(function, properties);
    return position >= 0 && function->parameters[position].kind == CLTAPE_KIND_PROPERTIES;
}

uint64_t *cltape_request_properties(const struct cltape_request *request)
{
    return takes_list(request->function) ? CLTAPE_POINTER(request, properties) : NULL;
}

uint64_t *cltape_request_property(const struct cltape_request *request, uint64_t name)
{
    for (uint64_t *pair = cltape_request_properties(request); pair && *pair; pair += 2)
        if (*pair == name)
            return pair + 1;
    return NULL;
}

uint64_t *cltape_request_flags(struct cltape_request *request)
{
    if (request->function->operation == CLTAPE_OP_CREATE_MEM)
        return &CLTAPE_WORD(request, flags);
    if (request->function->operation != CLTAPE_OP_CREATE_QUEUE)
        return NULL;
    uint64_t *flags = takes_list(request->function)
                          ? cltape_request_property(request, CL_QUEUE_PROPERTIES)
                          : &CLTAPE_WORD(request, properties);
    return flags && !(*flags & CL_QUEUE_ON_DEVICE) ? flags : NULL;
}

void *cltape_arena_zeroed(struct cltape_arena *arena, size_t count, size_t size)
{
    void *items = cltape_arena_alloc(arena, count, size);
    if (!items)
        g_error("out of memory");
    return memset(items, 0, count * size);
}

void cltape_request_report(const struct cltape_request *request, enum cltape_notice kind,
                           const struct cltape_rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    request->host->ops->report(request, kind, rule, text);
}
