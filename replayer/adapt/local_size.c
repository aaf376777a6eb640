/* --any-local-size: shrinks the work-groups of a launch until the device takes them. */
#include "replayer/adapt/steps.h"

#include "model/programs/code.h"
#include "quirks/routes.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/plan/abilities.h"

static size_t next_divisor_below(size_t whole, size_t size)
{
    const size_t beyond_any_device = 1 << 16;
    size = MIN(size, beyond_any_device);
    do
        size--;
    while (size > 1 && whole % size);
    return MAX(size, 1);
}

static void note_shrinking(const struct cltape_request *request)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    const struct cltape_object *kernel = request->kernel;
    cltape_engine_adapt(engine, "kernel %s runs with a smaller local size",
                        cltape_kernel_name(kernel));
    if (g_hash_table_add(engine->adaptation->shrunk_programs, kernel->kernel.program) &&
        cltape_code_may_see_groups(kernel->kernel.program))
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
            local[axis] = next_divisor_below(global[axis], local[axis]);
        has_changed |= local[axis] != recorded[axis];
    }
    for (;; has_changed = true) {
        size_t items = 1, largest = 0;
        for (size_t axis = 0; axis < count; axis++) {
            items *= local[axis];
            largest = local[axis] >= local[largest] ? axis : largest;
        }
        if (items <= MAX(most_items, 1))
            break;
        local[largest] = next_divisor_below(global[largest], local[largest]);
    }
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
