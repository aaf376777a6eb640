/* Changes the work-groups of a launch: --any-local-size shrinks them until the device takes them,
 * and a varied run tries other sizes where the program leaves them to the driver. */
#include "replayer/adapt/steps.h"

#include "model/programs/facts.h"
#include "quirks/local_size.h"
#include "quirks/routes.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/uses.h"
#include "replayer/plan/abilities.h"

static bool depends_on_grouping(const struct cltape_object *kernel)
{
    return kernel && cltape_facts_freedoms(cltape_kernel_facts(kernel)) & CLTAPE_FREE_GROUP_SIZE;
}

static void note_shrinking(const struct cltape_request *request)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    const struct cltape_object *kernel = request->kernel;
    cltape_engine_adapt(engine, "kernel %s runs with a smaller local size",
                        cltape_kernel_name(kernel));
    if (!cltape_kernel_facts(kernel) || depends_on_grouping(kernel))
        cltape_engine_make_inconclusive(
            engine, "--any-local-size changed the work-groups of a kernel that may depend on them");
}

/* Shrinks the largest dimension until all fits. Returns false if nothing changes. */
static bool shrink(struct cltape_request *request, uint64_t most_items)
{
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    const size_t *global = CLTAPE_POINTER(request, global_work_size),
                 *recorded = CLTAPE_POINTER(request, local_work_size);
    if (!global)
        return false;
    size_t count = CLTAPE_WORD(request, work_dim),
           *local = cltape_arena_zeroed(request->arena, count, sizeof *local);
    bool has_changed = false,
         needs_even = cltape_lacks_feature(pairing, CLTAPE_FEATURE_UNEVEN_GROUPS);
    for (size_t axis = 0; axis < count; axis++) {
        local[axis] = MAX(recorded[axis], 1);
        while (cltape_lacks_amount(pairing, CL_DEVICE_MAX_WORK_ITEM_SIZES, axis, local[axis]) ||
               (needs_even && global[axis] % local[axis]))
            local[axis] = cltape_divisor_below(global[axis], local[axis]);
        has_changed |= local[axis] != recorded[axis];
    }
    has_changed |= cltape_local_size_fit(local, global, count, most_items);
    if (!has_changed)
        return false;
    CLTAPE_WORD(request, local_work_size) = (uintptr_t)local;
    note_shrinking(request);
    return true;
}

/* The kernel's own limit is only heeded after a refusal, since drivers understate it. */
void cltape_local_size_launch(struct cltape_request *request)
{
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    size_t most = cltape_info_number(&pairing->abilities, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    shrink(request, most);
    cltape_route_follow(request);
    if (request->status != CL_INVALID_WORK_GROUP_SIZE && request->status != CL_OUT_OF_RESOURCES)
        return;
    request->host->cl->clGetKernelWorkGroupInfo(CLTAPE_POINTER(request, kernel),
                                                pairing->device_handle, CL_KERNEL_WORK_GROUP_SIZE,
                                                sizeof most, &most, NULL);
    if (shrink(request, most))
        cltape_route_follow(request);
}

/* Successive seeds go from small groups to the largest that the kernel allows. */
void cltape_local_size_vary(struct cltape_request *request, uint32_t seed)
{
    static const size_t most_per_axis[] = {1, 4, 32, SIZE_MAX};
    const struct cltape_pairing *pairing = cltape_request_pairing(request);
    const size_t *global = CLTAPE_HAS(request->function, local_work_size)
                               ? CLTAPE_POINTER(request, global_work_size)
                               : NULL;
    if (!global || CLTAPE_WORD(request, local_work_size) || !depends_on_grouping(request->kernel) ||
        !cltape_may_group_otherwise(cltape_host_engine(request->host), pairing))
        return;
    size_t room = 1, count = CLTAPE_WORD(request, work_dim),
           *local = cltape_arena_zeroed(request->arena, count, sizeof *local);
    request->host->cl->clGetKernelWorkGroupInfo(CLTAPE_POINTER(request, kernel),
                                                pairing->device_handle, CL_KERNEL_WORK_GROUP_SIZE,
                                                sizeof room, &room, NULL);
    for (size_t axis = 0; axis < count; axis++) {
        size_t most = MIN(MAX(room, 1), most_per_axis[seed / 2 % G_N_ELEMENTS(most_per_axis)]);
        local[axis] = cltape_divisor_below(global[axis], most + 1);
        while (local[axis] > 1 &&
               cltape_lacks_amount(pairing, CL_DEVICE_MAX_WORK_ITEM_SIZES, axis, local[axis]))
            local[axis] = cltape_divisor_below(global[axis], local[axis]);
        room /= local[axis];
    }
    CLTAPE_WORD(request, local_work_size) = (uintptr_t)local;
}
