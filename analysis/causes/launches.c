/* Mistakes in launching a kernel: its arguments and its work sizes. */
#include "analysis/causes/mistakes.h"

enum {
    DIMENSIONS = 3,
    MOST_ARGUMENTS_NAMED = 8
};

static const struct cltape_recorded_object *launched(const struct cltape_cause *c)
{
    return c->call->function->operation == CLTAPE_OP_LAUNCH ? CLTAPE_TAKEN(c, KERNEL, kernel)
                                                            : NULL;
}

static const struct cltape_value *device_info(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *device = cltape_state_device_of(c->state, c->call);
    return device ? &device->info : &cltape_null;
}

/* The recorder asks for these when a launch fails for its size. */
static const struct cltape_value *kernel_limits(const struct cltape_cause *c)
{
    return launched(c) ? &launched(c)->info : &cltape_null;
}

static bool unset_arguments(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *kernel = launched(c);
    size_t unset = 0;
    for (size_t i = 0; kernel && i < kernel->kernel.parameters.count; i++) {
        const struct cltape_kernel_argument *argument = &kernel->kernel.arguments[i];
        if (argument->set_by || ++unset > MOST_ARGUMENTS_NAMED)
            continue;
        cltape_blame(c, "%s%s was never set", unset > 1 ? "\n" : "",
                     cltape_cause_argument(c, kernel, i));
        if (argument->refused_by)
            cltape_blame(c, ": call %" PRIu64 " tried, and failed", argument->refused_by);
    }
    if (unset > MOST_ARGUMENTS_NAMED)
        cltape_blame(c, "\nnor were %zu more", unset - MOST_ARGUMENTS_NAMED);
    return unset != 0;
}

bool cltape_blame_released_argument(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *kernel = launched(c);
    for (size_t i = 0; kernel && i < kernel->kernel.parameters.count; i++) {
        cltape_id id = kernel->kernel.arguments[i].object;
        uint64_t released_by = cltape_cause_released_by(c, id);
        if (released_by)
            return cltape_blame(c, "%s is %s, which was released by call %" PRIu64,
                                cltape_cause_argument(c, kernel, i), cltape_cause_label(c, id),
                                released_by);
    }
    return false;
}

static bool argument_from_other_context(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *kernel = launched(c);
    for (size_t i = 0; kernel && kernel->context && i < kernel->kernel.parameters.count; i++) {
        cltape_id id = kernel->kernel.arguments[i].object;
        const struct cltape_recorded_object *object = cltape_cause_find(c, cltape_id_type(id), id);
        if (object && object->context && object->context != kernel->context)
            return cltape_blame(c, "%s is %s, which belongs to %s, but the kernel to %s",
                                cltape_cause_argument(c, kernel, i), cltape_cause_label(c, id),
                                cltape_cause_label(c, object->context),
                                cltape_cause_label(c, kernel->context));
    }
    return false;
}

static bool bad_dimensions(const struct cltape_cause *c)
{
    uint64_t count = CLTAPE_ARG_NUMBER(c->call, work_dim);
    uint64_t limit = cltape_max(
        DIMENSIONS, cltape_info_number(device_info(c), CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
    return CLTAPE_HAS(c->call->function, work_dim) && (!count || count > limit) &&
           cltape_blame(c, "work_dim is %" PRIu64 ", but must be from 1 to %" PRIu64, count, limit);
}

static bool bad_global_size(const struct cltape_cause *c)
{
    const struct cltape_value *global = CLTAPE_ARG(c->call, global_work_size);
    if (CLTAPE_IS_NULL(c, global_work_size))
        return cltape_blame(c, "global_work_size is NULL");
    return cltape_value_length(global) && !cltape_sizes_product(global) &&
           cltape_blame(c, "global size %s is empty", cltape_cause_sizes(c, global));
}

static bool beyond_address_bits(const struct cltape_cause *c)
{
    uint64_t bits = cltape_info_number(device_info(c), CL_DEVICE_ADDRESS_BITS);
    uint64_t limit = bits && bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(c->call, global_work_size)); i++) {
        uint64_t size = CLTAPE_ARG_ITEM(c->call, global_work_size, i)->number;
        uint64_t offset = CLTAPE_ARG_ITEM(c->call, global_work_offset, i)->number;
        if (size > limit || offset > limit - size)
            return cltape_blame(c,
                                "offset %" PRIu64 " + global size %" PRIu64 " in dimension %zu "
                                "overflows the device's size_t",
                                offset, size, i);
    }
    return false;
}

static const struct cltape_value *local_size(const struct cltape_cause *c)
{
    return CLTAPE_ARG(c->call, local_work_size);
}

static bool not_the_required_size(const struct cltape_cause *c)
{
    struct cltape_value required[DIMENSIONS];
    bool differs = false;
    for (size_t i = 0; i < DIMENSIONS; i++) {
        required[i] = cltape_number(
            cltape_info_size_at(kernel_limits(c), CL_KERNEL_COMPILE_WORK_GROUP_SIZE, i));
        bool is_given = i < cltape_value_length(local_size(c));
        differs |= required[i].number != (is_given ? local_size(c)->items[i].number : 1);
    }
    if (!required[0].number || !differs)
        return false;
    struct cltape_value list = cltape_list_of(required, DIMENSIONS);
    cltape_blame(c, "the kernel's reqd_work_group_size is %s, but ", cltape_cause_sizes(c, &list));
    if (!cltape_value_length(local_size(c)))
        return cltape_blame(c, "no local size is given");
    return cltape_blame(c, "the local size is %s", cltape_cause_sizes(c, local_size(c)));
}

static bool group_too_large(const struct cltape_cause *c)
{
    uint64_t items = cltape_sizes_product(local_size(c));
    uint64_t of_device = cltape_info_number(device_info(c), CL_DEVICE_MAX_WORK_GROUP_SIZE);
    uint64_t of_kernel = cltape_info_number(kernel_limits(c), CL_KERNEL_WORK_GROUP_SIZE);
    bool breaks_device = of_device && items > of_device;
    if (!breaks_device && (!of_kernel || items <= of_kernel))
        return false;
    cltape_blame(c, "local size %s", cltape_cause_sizes(c, local_size(c)));
    if (local_size(c)->count > 1 && items < UINT64_MAX)
        cltape_blame(c, " = %" PRIu64, items);
    if (!breaks_device)
        return cltape_blame(c, " is above this kernel's limit of %" PRIu64 " on this device",
                            of_kernel);
    cltape_blame(c, " is above this device's limit of %" PRIu64, of_device);
    if (of_kernel && of_kernel < of_device)
        cltape_blame(c, ", and this kernel's of %" PRIu64, of_kernel);
    return true;
}

static bool dimension_too_large(const struct cltape_cause *c)
{
    for (size_t i = 0; i < cltape_value_length(local_size(c)); i++) {
        uint64_t size = local_size(c)->items[i].number;
        uint64_t limit = cltape_info_size_at(device_info(c), CL_DEVICE_MAX_WORK_ITEM_SIZES, i);
        if (limit && size > limit)
            return cltape_blame(c,
                                "local size %" PRIu64 " in dimension %zu is above this device's "
                                "limit of %" PRIu64,
                                size, i, limit);
    }
    return false;
}

static bool uneven_groups(const struct cltape_cause *c)
{
    const struct cltape_value *global = CLTAPE_ARG(c->call, global_work_size);
    for (size_t i = 0; i < cltape_value_length(local_size(c)); i++) {
        uint64_t size = local_size(c)->items[i].number;
        if (!size)
            return cltape_blame(c, "local size %s is empty", cltape_cause_sizes(c, local_size(c)));
        if (cltape_value_item(global, i)->number % size)
            return cltape_blame(c, "global size %s is not a multiple of local size %s",
                                cltape_cause_sizes(c, global),
                                cltape_cause_sizes(c, local_size(c)));
    }
    return false;
}

static bool too_much_local_memory(const struct cltape_cause *c)
{
    uint64_t needed = cltape_info_number(kernel_limits(c), CL_KERNEL_LOCAL_MEM_SIZE);
    uint64_t limit = cltape_info_number(device_info(c), CL_DEVICE_LOCAL_MEM_SIZE);
    return limit && needed > limit &&
           cltape_blame(c,
                        "the kernel needs %" PRIu64 " bytes of local memory, above this device's "
                        "limit of %" PRIu64,
                        needed, limit);
}

const struct cltape_mistake cltape_launch_mistakes[] = {
    {unset_arguments, {CL_INVALID_KERNEL_ARGS}},
    {cltape_blame_released_argument,
     {CL_INVALID_KERNEL_ARGS, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER}},
    {argument_from_other_context,
     {CL_INVALID_CONTEXT, CL_INVALID_KERNEL_ARGS, CL_INVALID_MEM_OBJECT}},
    {bad_dimensions, {CL_INVALID_WORK_DIMENSION}},
    {bad_global_size, {CL_INVALID_GLOBAL_WORK_SIZE}},
    {beyond_address_bits, {CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_GLOBAL_OFFSET}},
    {not_the_required_size, {CL_INVALID_WORK_GROUP_SIZE}},
    {group_too_large, {CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES}},
    {dimension_too_large, {CL_INVALID_WORK_ITEM_SIZE, CL_INVALID_WORK_GROUP_SIZE}},
    {uneven_groups, {CL_INVALID_WORK_GROUP_SIZE}},
    {too_much_local_memory, {CL_OUT_OF_RESOURCES}},
    {0},
};
