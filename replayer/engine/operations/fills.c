#include "replayer/engine/operations/fills.h"

#include <string.h>
#include <xxhash.h>

enum {
    NOISE_PERIOD = 4093 /* a prime, so that no row or element lines up with it */
};

/* It is the same in every run, so that two runs with noise can be compared. */
static void make_noise(uint8_t *bytes, size_t size, cltape_id object)
{
    const unsigned values = CLTAPE_MOST_NOISE - CLTAPE_LEAST_NOISE + 1;
    for (uint64_t at = 0; at < MIN(size, NOISE_PERIOD); at++)
        bytes[at] =
            (uint8_t)(CLTAPE_LEAST_NOISE + XXH3_64bits_withSeed(&at, sizeof at, object) % values);
    for (size_t at = NOISE_PERIOD; at < size; at += NOISE_PERIOD)
        memcpy(bytes + at, bytes, MIN(size - at, NOISE_PERIOD));
}

static enum cltape_fill next_fill(const struct cltape_engine *engine)
{
    const struct cltape_blessing *blessing = &engine->plan->prescan->blessing;
    uint64_t filled_objects = engine->task->fill_plan.filled_objects;
    if (filled_objects && engine->fill_result->new_objects > filled_objects)
        return CLTAPE_FILL_ZERO;
    if (engine->task->fill)
        return engine->task->fill;
    /* New memory can move a result by too little for a mask to show. The measurement explains only
     * the errors that there are with zeroes. */
    if (engine->input_logs[CLTAPE_INPUT_MASKS_LOG] && !engine->task->ignores_deep)
        return CLTAPE_FILL_ZERO;
    if (!blessing->fills)
        return CLTAPE_FILL_NONE;
    return blessing->has_noise ? CLTAPE_FILL_NOISE : CLTAPE_FILL_ZERO;
}

void cltape_fills_apply(struct cltape_engine *engine, struct cltape_memory_ref ref)
{
    struct cltape_fill_result *result = engine->fill_result;
    if (++result->new_objects == engine->task->fill_plan.filled_objects)
        result->origin = cltape_memory_ref_id(ref);
    result->may_be_recycled |= engine->objects.has_freed_mem || engine->addresses.freed.root;

    enum cltape_fill fill = next_fill(engine);
    g_autofree uint8_t *bytes = fill ? cltape_memory_ref_alloc(ref) : NULL;
    if (!bytes)
        return;
    uint64_t size = cltape_memory_ref_place(ref).layout.row_size;
    if (fill == CLTAPE_FILL_NOISE)
        make_noise(bytes, size, cltape_memory_ref_id(ref));
    else if (fill != CLTAPE_FILL_ZERO)
        memset(bytes, cltape_fill_byte(fill), size);
    /* If this fails, no byte will be a copy of the fill, and so none is excused. */
    cltape_memory_ref_write_directly(engine, ref, bytes);
}

void cltape_fills_note_use(struct cltape_engine *engine, const struct cltape_place *place,
                           const char *kernel)
{
    struct cltape_fill_result *result = engine->fill_result;
    bool is_origin = kernel && place->storage && result->origin &&
                     place->storage->owner == result->origin && !result->origin_kernel[0];
    if ((result->uses_uninitialised && !is_origin) ||
        !cltape_place_next_unwritten(place, &(struct cltape_span){0}))
        return;
    result->uses_uninitialised = true;
    if (is_origin)
        g_strlcpy(result->origin_kernel, kernel, sizeof result->origin_kernel);
}
