/* Mistakes in making buffers, sub-buffers and allocations. */
#include "analysis/causes/mistakes.h"

enum {
    HOST_PTR_FLAGS = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR
};

static const char *flags_text(const struct cltape_cause *c, uint64_t flags)
{
    return cltape_cause_flags(c, CLTAPE_GROUP_MEM_FLAGS, flags);
}

static bool is_creation(const struct cltape_cause *c)
{
    enum cltape_operation operation = c->call->function->operation;
    return operation == CLTAPE_OP_CREATE_MEM || operation == CLTAPE_OP_ALLOCATE;
}

static bool bad_host_pointer(const struct cltape_cause *c)
{
    if (!is_creation(c) || !CLTAPE_HAS(c->call->function, host_ptr))
        return false;
    uint64_t flags = CLTAPE_ARG_NUMBER(c->call, flags) & HOST_PTR_FLAGS;
    if (CLTAPE_IS_NULL(c, host_ptr))
        return flags && cltape_blame(c, "host_ptr is NULL, but flags has %s", flags_text(c, flags));
    return !flags && cltape_blame(c, "host_ptr is given, but flags has neither CL_MEM_USE_HOST_PTR "
                                     "nor CL_MEM_COPY_HOST_PTR");
}

static bool zero_size(const struct cltape_cause *c)
{
    const struct cltape_call *call = c->call;
    if (cltape_value_length(CLTAPE_ARG(call, buffer_create_info)))
        return !CLTAPE_ARG_ITEM(call, buffer_create_info, 1)->number &&
               cltape_blame(c, "the region's size is 0");
    return is_creation(c) && CLTAPE_HAS(call->function, size) && !CLTAPE_ARG_NUMBER(call, size) &&
           cltape_blame(c, "size is 0");
}

static bool too_large(const struct cltape_cause *c)
{
    uint64_t size = is_creation(c) ? cltape_memory_requested(c->call).size : 0, least, limit;
    return cltape_cause_limits(c, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &least, &limit) && size > limit &&
           cltape_blame(c,
                        "%" PRIu64 " bytes are above this device's limit of %" PRIu64
                        " for one allocation",
                        size, limit);
}

static bool no_svm(const struct cltape_cause *c)
{
    uint64_t flags = CLTAPE_ARG_NUMBER(c->call, flags), least, offered;
    uint64_t alignment = CLTAPE_ARG_NUMBER(c->call, alignment);
    if (alignment & (alignment - 1))
        return cltape_blame(c, "alignment %" PRIu64 " is not a power of two", alignment);
    if (c->call->function->id != CLTAPE_ID_clSVMAlloc)
        return false;
    if (flags & CL_MEM_SVM_ATOMICS && !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER))
        return cltape_blame(c, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
    if (!cltape_cause_limits(c, CL_DEVICE_SVM_CAPABILITIES, &least, &offered))
        return false;
    if (!offered)
        return cltape_blame(c, "this device has no shared virtual memory");
    return flags & CL_MEM_SVM_FINE_GRAIN_BUFFER && offered == CL_DEVICE_SVM_COARSE_GRAIN_BUFFER &&
           cltape_blame(c, "this device has no fine-grained shared virtual memory");
}

static const struct cltape_memory *parent_of_sub_buffer(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *parent = CLTAPE_TAKEN(c, MEM, buffer);
    return parent && CLTAPE_HAS(c->call->function, buffer_create_info) ? &parent->memory : NULL;
}

static bool nested_sub_buffer(const struct cltape_cause *c)
{
    const struct cltape_memory *parent = parent_of_sub_buffer(c);
    return parent && parent->parent && parent->type == CL_MEM_OBJECT_BUFFER &&
           cltape_blame(c, "%s is itself a sub-buffer, of %s", cltape_cause_label(c, parent->id),
                        cltape_cause_label(c, parent->parent));
}

/* What a sub-buffer may not ask for, by its parent's flag. */
static const uint64_t forbidden_below[][2] = {
    {CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE | CL_MEM_READ_ONLY},
    {CL_MEM_READ_ONLY, CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY},
    {CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY},
    {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY},
    {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY},
};

static bool bad_sub_buffer(const struct cltape_cause *c)
{
    const struct cltape_memory *parent = parent_of_sub_buffer(c);
    if (!parent)
        return false;
    struct cltape_memory wanted = cltape_memory_requested(c->call);
    const char *name = cltape_cause_label(c, parent->id);
    if (CLTAPE_ARG_NUMBER(c->call, buffer_create_type) != CL_BUFFER_CREATE_TYPE_REGION)
        return cltape_blame(c, "buffer_create_type is not CL_BUFFER_CREATE_TYPE_REGION");
    if (wanted.offset > parent->size || wanted.size > parent->size - wanted.offset)
        return cltape_blame(
            c, "origin %" PRIu64 " + size %" PRIu64 " is beyond the %" PRIu64 " bytes of %s",
            wanted.offset, wanted.size, parent->size, name);
    uint64_t inherited = wanted.flags & (HOST_PTR_FLAGS | CL_MEM_ALLOC_HOST_PTR);
    if (inherited)
        return cltape_blame(c, "a sub-buffer cannot ask for %s", flags_text(c, inherited));
    for (size_t i = 0; i < G_N_ELEMENTS(forbidden_below); i++)
        if (parent->flags & forbidden_below[i][0] && wanted.flags & forbidden_below[i][1])
            return cltape_blame(c, "%s is %s, so its sub-buffer cannot be %s", name,
                                flags_text(c, forbidden_below[i][0]),
                                flags_text(c, wanted.flags & forbidden_below[i][1]));
    return false;
}

static bool misaligned_sub_buffer(const struct cltape_cause *c)
{
    uint64_t origin = CLTAPE_ARG_ITEM(c->call, buffer_create_info, 0)->number, bits, most;
    return cltape_cause_limits(c, CL_DEVICE_MEM_BASE_ADDR_ALIGN, &bits, &most) &&
           bits >= CHAR_BIT && origin % (bits / CHAR_BIT) &&
           cltape_blame(c,
                        "origin %" PRIu64 " is not a multiple of this device's alignment of "
                        "%" PRIu64 " bytes",
                        origin, bits / CHAR_BIT);
}

/* This is no mistake as such, but the figures tell a leak from a small device. */
static bool memory_in_use(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *context = cltape_cause_context(c);
    uint64_t least, total;
    if (!cltape_cause_limits(c, CL_DEVICE_GLOBAL_MEM_SIZE, &least, &total))
        return false;
    return cltape_blame(c, "%s; %s held %" PRIu64 " bytes, and the device has %" PRIu64,
                        cltape_error_meaning(c->call->status), cltape_cause_label(c, context->id),
                        context->bytes_held, total);
}

const struct cltape_mistake cltape_memory_mistakes[] = {
    {bad_host_pointer, {CL_INVALID_HOST_PTR}},
    {zero_size, {CL_INVALID_BUFFER_SIZE, CLTAPE_NULL_RESULT}},
    {too_large,
     {CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY,
      CLTAPE_NULL_RESULT}},
    {no_svm, {CL_INVALID_VALUE, CLTAPE_NULL_RESULT}},
    {nested_sub_buffer, {CL_INVALID_MEM_OBJECT}},
    {bad_sub_buffer, {CL_INVALID_VALUE}},
    {misaligned_sub_buffer, {CL_MISALIGNED_SUB_BUFFER_OFFSET}},
    {memory_in_use, {CL_MEM_OBJECT_ALLOCATION_FAILURE}},
    {0},
};
