#include "quirks/local_size.h"

size_t cltape_divisor_below(size_t whole, size_t size)
{
    const size_t beyond_any_device = 1 << 16;
    size = MIN(size, beyond_any_device);
    do
        size--;
    while (size > 1 && whole % size);
    return MAX(size, 1);
}

bool cltape_local_size_fit(size_t *local, const size_t *global, size_t count, uint64_t most_items)
{
    for (bool has_changed = false;; has_changed = true) {
        double items = 1;
        size_t largest = 0;
        for (size_t axis = 0; axis < count; axis++) {
            items *= (double)local[axis];
            largest = local[axis] >= local[largest] ? axis : largest;
        }
        if (items <= (double)MAX(most_items, 1))
            return has_changed;
        local[largest] = cltape_divisor_below(global[largest], local[largest]);
    }
}

bool cltape_request_limit_local_size(struct cltape_request *request, uint64_t most_items)
{
    const size_t *global = cltape_pointer(CLTAPE_WORD_OR_0(request, global_work_size)),
                 *given = cltape_pointer(CLTAPE_WORD_OR_0(request, local_work_size));
    size_t count = CLTAPE_WORD_OR_0(request, work_dim);
    if (!global || !count || count > 3)
        return false;
    size_t *local = cltape_arena_zeroed(request->arena, count, sizeof *local);
    for (size_t axis = 0; axis < count; axis++)
        local[axis] = given ? given[axis] : cltape_divisor_below(global[axis], most_items + 1);
    if (!cltape_local_size_fit(local, global, count, most_items) && given)
        return false;
    CLTAPE_WORD(request, local_work_size) = (uintptr_t)local;
    return true;
}
