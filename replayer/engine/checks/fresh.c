#include "replayer/engine/checks/fresh.h"

#include <string.h>
#include <xxhash.h>

enum {
    NOISE_PERIOD = 4093 /* a prime, so that no row or element lines up with it */
};

/* The same in every run, so that two runs with noise can be compared. */
static void make_noise(uint8_t *bytes, size_t size, cltape_id object)
{
    const unsigned values = CLTAPE_MOST_NOISE - CLTAPE_LEAST_NOISE + 1;
    for (uint64_t at = 0; at < MIN(size, NOISE_PERIOD); at++)
        bytes[at] =
            (uint8_t)(CLTAPE_LEAST_NOISE + XXH3_64bits_withSeed(&at, sizeof at, object) % values);
    for (size_t at = NOISE_PERIOD; at < size; at += NOISE_PERIOD)
        memcpy(bytes + at, bytes, MIN(size - at, NOISE_PERIOD));
}

static enum cltape_fill planned_fill(const struct cltape_playback *playback)
{
    const struct cltape_fill_plan *plan = &playback->task.fill_plan;
    const struct cltape_blessing *blessing = &playback->plan.prescan->blessing;
    if (plan->filled_objects && playback->fill_evidence->fresh_objects > plan->filled_objects)
        return CLTAPE_FILL_ZERO;
    if (plan->fill || !blessing->fills)
        return plan->fill;
    return blessing->has_noise ? CLTAPE_FILL_NOISE : CLTAPE_FILL_ZERO;
}

void cltape_fresh_fill(struct cltape_engine *engine, struct cltape_memory_ref ref)
{
    struct cltape_fill_evidence *evidence = engine->playback->fill_evidence;
    if (++evidence->fresh_objects == engine->task->fill_plan.filled_objects)
        evidence->origin = cltape_memory_ref_id(ref);
    evidence->may_be_recycled |= engine->objects->has_freed_mem || engine->addresses.freed.root;

    const struct cltape_observer *observer =
        engine->observer && engine->observer->fills ? engine->observer : NULL;
    enum cltape_fill fill = observer ? CLTAPE_FILL_ZERO : planned_fill(engine->playback);
    g_autofree uint8_t *bytes = fill ? cltape_memory_ref_alloc(ref) : NULL;
    if (!bytes)
        return;
    uint64_t size = cltape_memory_ref_place(ref).layout.row_size;
    if (observer ? observer->has_noise : fill == CLTAPE_FILL_NOISE)
        make_noise(bytes, size, cltape_memory_ref_id(ref));
    else if (observer || fill == CLTAPE_FILL_HUGE)
        memset(bytes, observer ? observer->fill : CLTAPE_HUGE_BYTE, size);
    /* If this fails, no byte will be a copy of the fill, and so none is excused. */
    cltape_memory_ref_write_directly(engine, ref, bytes);
}

void cltape_fresh_expose(struct cltape_engine *engine, const struct cltape_place *place,
                         const char *kernel)
{
    struct cltape_fill_evidence *evidence = engine->playback->fill_evidence;
    bool is_origin = kernel && place->storage && evidence->origin &&
                     place->storage->owner == evidence->origin && !evidence->origin_kernel[0];
    if ((evidence->has_exposed && !is_origin) ||
        !cltape_place_next_unwritten(place, &(struct cltape_span){0}))
        return;
    evidence->has_exposed = true;
    if (is_origin)
        g_strlcpy(evidence->origin_kernel, kernel, sizeof evidence->origin_kernel);
}
