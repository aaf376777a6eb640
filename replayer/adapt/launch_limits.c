#include "replayer/adapt/launch_limits.h"

#include "replayer/plan/abilities.h"

#include <inttypes.h>

struct cltape_launch_size cltape_launch_size_of_call(const struct cltape_call *call)
{
    struct cltape_launch_size size = {.has_local =
                                          cltape_value_length(CLTAPE_ARG(call, local_work_size))};
    for (size_t axis = 0; axis < CLTAPE_DIMENSIONS; axis++) {
        size.global[axis] = CLTAPE_ARG_ITEM(call, global_work_size, axis)->number;
        size.local[axis] = CLTAPE_ARG_ITEM(call, local_work_size, axis)->number;
    }
    return size;
}

struct cltape_launch_size cltape_launch_size_of_request(const struct cltape_request *request)
{
    const size_t *global = cltape_pointer(CLTAPE_WORD_OR_0(request, global_work_size)),
                 *local = cltape_pointer(CLTAPE_WORD_OR_0(request, local_work_size));
    struct cltape_launch_size size = {.has_local = local};
    for (size_t axis = 0; axis < MIN(CLTAPE_WORD_OR_0(request, work_dim), CLTAPE_DIMENSIONS);
         axis++) {
        size.global[axis] = global ? global[axis] : 0;
        size.local[axis] = local ? local[axis] : 0;
    }
    return size;
}

struct cltape_kernel_limits cltape_kernel_limits_ask(const struct cltape_engine *engine,
                                                     const struct cltape_pairing *pairing,
                                                     cl_kernel kernel)
{
    struct cltape_kernel_limits limits = {0};
    if (!kernel || pairing->is_identical)
        return limits;
    const cl_icd_dispatch *cl = engine->cl;
    cl_device_id device = pairing->device_handle;
    cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof limits.group_items, &limits.group_items, NULL);
    cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                 sizeof limits.required_size, limits.required_size, NULL);
    cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                 sizeof limits.local_bytes, &limits.local_bytes, NULL);
    return limits;
}

bool cltape_is_launch_limit_error(cl_int status)
{
    return status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE ||
           status == CL_OUT_OF_RESOURCES;
}

static char *exceeds_amount(const struct cltape_pairing *pairing, cl_device_info limit,
                            size_t index, uint64_t amount)
{
    if (!cltape_lacks_amount(pairing, limit, index, amount))
        return NULL;
    return g_strdup_printf("has a %s of %" PRIu64 ", and the launch needs %" PRIu64,
                           cltape_constant_name(CLTAPE_GROUP_CONSTANT, limit),
                           cltape_ability_limit(&pairing->abilities, limit, index), amount);
}

/* Where the program leaves the local size open, the driver must choose one that fits. */
static uint64_t local_size(const struct cltape_kernel_limits *kernel,
                           const struct cltape_launch_size *size, size_t axis)
{
    return MAX(size->has_local ? size->local[axis] : kernel->required_size[axis], 1);
}

char *cltape_launch_exceeds(const struct cltape_pairing *pairing,
                            const struct cltape_kernel_limits *kernel,
                            const struct cltape_launch_size *size)
{
    uint64_t items = 1;
    bool is_uneven = false;
    for (size_t axis = 0; axis < CLTAPE_DIMENSIONS; axis++) {
        if (!g_uint64_checked_mul(&items, items, local_size(kernel, size, axis)))
            items = UINT64_MAX;
        is_uneven |= size->global[axis] % local_size(kernel, size, axis) != 0;
    }
    char *excess = exceeds_amount(pairing, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0, items);
    for (size_t axis = 0; !excess && axis < CLTAPE_DIMENSIONS; axis++)
        excess = exceeds_amount(pairing, CL_DEVICE_MAX_WORK_ITEM_SIZES, axis,
                                local_size(kernel, size, axis));
    if (excess)
        return excess;
    if (is_uneven && cltape_lacks_feature(pairing, CLTAPE_FEATURE_UNEVEN_GROUPS))
        return g_strdup("has no non-uniform work-groups");
    if (kernel->group_items && items > kernel->group_items)
        return g_strdup_printf("runs this kernel in work-groups of at most %zu items, and the "
                               "launch needs %" PRIu64,
                               kernel->group_items, items);
    return exceeds_amount(pairing, CL_DEVICE_LOCAL_MEM_SIZE, 0, kernel->local_bytes);
}
