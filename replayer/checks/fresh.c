#include "replayer/checks/fresh.h"

#include <string.h>
#include <xxhash.h>

/* The same in every run, so that two runs with noise can be compared. */
static void make_noise(uint8_t *bytes, size_t size, cltape_id object)
{
    for (uint64_t at = 0; at < size; at += sizeof at) {
        uint64_t bits = XXH3_64bits_withSeed(&at, sizeof at, object);
        for (size_t i = 0; i < sizeof at && at + i < size; i++, bits >>= CHAR_BIT)
            bytes[at + i] =
                (uint8_t)MIN((bits & UINT8_MAX) | CLTAPE_LEAST_NOISE, CLTAPE_MOST_NOISE);
    }
}

static enum cltape_fill fill_of(uint8_t byte)
{
    return byte ? CLTAPE_FILL_HUGE : CLTAPE_FILL_ZERO;
}

static enum cltape_fill choose_fill(struct cltape_engine *engine, cltape_id object)
{
    const struct cltape_blessing *blessing = &engine->setup->outline->blessing;
    const struct cltape_fill_plan *plan = &engine->setup->fill_plan;
    struct cltape_fill_evidence *evidence = engine->setup->fill_evidence;
    if (++evidence->fresh_objects == plan->filled_objects)
        evidence->origin = object;
    if (engine->observer && engine->observer->fills)
        return fill_of(engine->observer->fill);
    if (plan->filled_objects && evidence->fresh_objects > plan->filled_objects)
        return CLTAPE_FILL_ZERO;
    return plan->fill || !blessing->fills ? plan->fill : fill_of(blessing->fill);
}

void cltape_fresh_fill(struct cltape_engine *engine, struct cltape_holder holder)
{
    enum cltape_fill fill = choose_fill(engine, cltape_holder_id(holder));
    g_autofree uint8_t *bytes = fill ? cltape_holder_alloc(holder) : NULL;
    if (!bytes)
        return;
    uint64_t size = cltape_holder_place(holder).layout.row_size;
    if (fill == CLTAPE_FILL_HUGE)
        memset(bytes, CLTAPE_HUGE_BYTE, size);
    if (fill == CLTAPE_FILL_NOISE)
        make_noise(bytes, size, cltape_holder_id(holder));
    /* If this fails, no byte will be a copy of the fill, and so none is excused. */
    cltape_holder_put(engine, holder, bytes);
}

void cltape_fresh_expose(struct cltape_engine *engine, const struct cltape_place *place,
                         const char *kernel)
{
    struct cltape_fill_evidence *evidence = engine->setup->fill_evidence;
    bool is_origin = kernel && place->storage && evidence->origin &&
                     place->storage->owner == evidence->origin && !evidence->origin_kernel[0];
    if ((evidence->has_exposed && !is_origin) ||
        !cltape_place_next_hole(place, &(struct cltape_span){0}))
        return;
    evidence->has_exposed = true;
    if (is_origin)
        g_strlcpy(evidence->origin_kernel, kernel, sizeof evidence->origin_kernel);
}
