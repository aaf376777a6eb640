/* Most kernels write further on in their output as a group's id grows. So each axis is bisected for
 * the group whose writes end nearest before the element. That is only a guess, which counts once
 * the group is seen to change the element itself. */
#include "replayer/oclgrind/writer.h"

struct writer_search {
    struct cltape_simulator *simulator;
    const struct cltape_argument_element *element;
    uint8_t *before, *after;
};

/* Returns how many bytes lie between the group's nearest change and the end of the element, or
 * UINT64_MAX if it changes nothing up to there. */
static uint64_t measure_gap(const struct writer_search *search, const uint64_t id[3])
{
    struct cltape_simulator *simulator = search->simulator;
    const struct cltape_driver_memory *object = &simulator->objects[search->element->argument];
    struct cltape_error ignored;
    g_autoptr(GArray) group = g_array_new(false, false, 3 * sizeof(uint64_t));
    g_array_append_vals(group, id, 1);
    bool is_done = cltape_driver_memory_write(simulator->cl, object, search->before);
    for (unsigned shape = 0; is_done && shape < CLTAPE_GROUP_SHAPES; shape++)
        is_done = cltape_simulator_run(simulator, group, shape, &ignored);
    if (!is_done || !cltape_driver_memory_read(simulator->cl, object, search->after))
        return UINT64_MAX;
    uint64_t end = search->element->offset + search->element->size;
    for (uint64_t at = end; at-- > 0;)
        if (search->after[at] != search->before[at])
            return end - 1 - at;
    return UINT64_MAX;
}

/* The last axis usually takes the longest steps through memory, and in a transposition the first.
 */
static bool bisect(const struct writer_search *search, bool is_transposed, uint64_t id[3])
{
    uint64_t counts[3];
    cltape_launch_count_groups(search->simulator->launch, counts);
    memset(id, 0, sizeof counts);
    uint64_t gap = measure_gap(search, id);
    for (unsigned turn = 0; turn < 3; turn++) {
        unsigned axis = is_transposed ? turn : 2 - turn;
        for (uint64_t step = UINT64_C(1) << 63; step && gap >= search->element->size; step /= 2) {
            if (step >= counts[axis] - id[axis])
                continue;
            id[axis] += step;
            uint64_t tried = measure_gap(search, id);
            id[axis] -= tried < gap ? 0 : step;
            gap = MIN(gap, tried);
        }
    }
    return gap < search->element->size;
}

bool cltape_simulator_find_writer(struct cltape_simulator *simulator,
                                  const struct cltape_argument_element *element, uint64_t id[3])
{
    const struct cltape_driver_memory *object = &simulator->objects[element->argument];
    uint64_t size = object->description.size;
    if (element->offset >= size || element->size > size - element->offset)
        return false;
    g_autofree uint8_t *before = g_malloc(size), *after = g_malloc(size);
    /* The mark also shows a write of the value that an element has already. */
    if (!cltape_launch_uses(simulator->launch, element->argument, false))
        memset(before, CLTAPE_MARK, size);
    else if (!cltape_driver_memory_read(simulator->cl, object, before))
        return false;
    struct writer_search search = {simulator, element, before, after};
    return bisect(&search, false, id) ||
           (simulator->launch->work_dim > 1 && bisect(&search, true, id));
}
