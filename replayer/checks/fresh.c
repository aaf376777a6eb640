#include "replayer/checks/fresh.h"

#include "replayer/operations/queues.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

/* An entry in the list that the survey leaves for the judge. */
struct listed_hole {
    cltape_id owner;
    uint64_t begin, end;
};

void cltape_fresh_init(struct cltape_engine *engine)
{
    const struct cltape_trial *trial = &engine->setup->trial;
    if (trial->stage != CLTAPE_STAGE_JUDGE)
        return;
    rewind(trial->holes);
    rewind(trial->plain_pieces);
    rewind(trial->zeroed_pieces);
    engine->believed_holes = g_hash_table_new(NULL, NULL);
    for (struct listed_hole hole; fread(&hole, sizeof hole, 1, trial->holes) == 1;) {
        void *key = cltape_pointer(hole.owner);
        if (!g_hash_table_contains(engine->believed_holes, key))
            g_hash_table_insert(engine->believed_holes, key, g_new0(struct cltape_extents, 1));
        cltape_extents_set(g_hash_table_lookup(engine->believed_holes, key), hole.begin, hole.end,
                           CLTAPE_HOST_WRITER);
    }
}

static void fill_for_observer(struct cltape_engine *engine, struct cltape_holder holder)
{
    g_autofree uint8_t *bytes = cltape_holder_alloc(holder);
    if (!bytes)
        return;
    memset(bytes, engine->observer->fill, cltape_holder_place(holder).layout.row_size);
    cltape_holder_put(engine, holder, bytes);
}

void cltape_fresh_fill(struct cltape_engine *engine, struct cltape_holder holder)
{
    enum cltape_stage stage = engine->setup->trial.stage;
    if (engine->observer && engine->observer->fills)
        fill_for_observer(engine, holder);
    g_autofree uint8_t *bytes = stage == CLTAPE_STAGE_PLAIN ? NULL : cltape_holder_alloc(holder);
    if (!bytes)
        return;
    struct cltape_place whole = cltape_holder_place(holder);
    uint64_t size = whole.layout.row_size;
    if (stage == CLTAPE_STAGE_SURVEY)
        memset(bytes, CLTAPE_FILL, size);
    const struct cltape_extents *believed =
        stage == CLTAPE_STAGE_JUDGE
            ? g_hash_table_lookup(engine->believed_holes, cltape_pointer(whole.storage->owner))
            : NULL;
    for (uint64_t at = 0, run; believed && at < size; at += run) {
        run = size - at;
        if (cltape_extents_get(believed, at, &run))
            memset(bytes + at, CLTAPE_FILL, run);
    }
    /* If this fails, nothing will seem to depend on the fill, and the difference stands. */
    cltape_holder_write(engine, holder, bytes);
}

void cltape_fresh_believe(struct cltape_engine *engine, const struct cltape_place *place)
{
    const struct cltape_trial *trial = &engine->setup->trial;
    if (trial->stage != CLTAPE_STAGE_SURVEY)
        return;
    for (struct cltape_span hole = {0}; cltape_place_next_hole(place, &hole);) {
        uint64_t begin = cltape_place_locate(place, hole.offset, &hole.size);
        struct listed_hole listed = {place->storage->owner, begin, begin + hole.size};
        if (fwrite(&listed, sizeof listed, 1, trial->holes) != 1)
            break;
    }
    if (fflush(trial->holes) != 0 || ferror(trial->holes))
        cltape_error_set(engine->trouble, "cannot write a temporary file: %s; set TMPDIR",
                         g_strerror(errno));
}

static bool has_holes(struct cltape_holder holder)
{
    struct cltape_place place = cltape_holder_place(holder);
    return cltape_place_next_hole(&place, &(struct cltape_span){0});
}

static bool may_fill_holes(const struct cltape_use *uses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (uses[i].writer && has_holes(uses[i].holder))
            return true;
    return false;
}

/* Of all that a launch may change; 0 if there is no telling. */
static uint64_t digest_writable(struct cltape_engine *engine, const struct cltape_use *uses,
                                size_t count)
{
    if (engine->gates)
        return 0;
    cltape_engine_step(engine, engine->site, engine->setup->outline->duration_ns);
    cltape_queues_drain(engine);
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!uses[i].writer)
            continue;
        g_autofree uint8_t *bytes = cltape_holder_alloc(uses[i].holder);
        if (!bytes || !cltape_holder_read(engine, uses[i].holder, bytes))
            return 0;
        digest = XXH3_64bits_withSeed(bytes, cltape_holder_place(uses[i].holder).layout.row_size,
                                      digest);
    }
    return digest;
}

void cltape_fresh_prepare(struct cltape_engine *engine, const struct cltape_use *uses, size_t count)
{
    if (engine->setup->trial.stage == CLTAPE_STAGE_SURVEY && may_fill_holes(uses, count))
        engine->digest_before_launch = digest_writable(engine, uses, count);
}

void cltape_fresh_expose(struct cltape_engine *engine, const struct cltape_use *uses, size_t count)
{
    for (size_t i = 0; i < count && !engine->has_exposed_fresh_bytes; i++)
        engine->has_exposed_fresh_bytes = has_holes(uses[i].holder);
    if (engine->setup->trial.stage != CLTAPE_STAGE_SURVEY)
        return;
    uint64_t before = engine->digest_before_launch;
    bool has_run = !before || digest_writable(engine, uses, count) != before;
    engine->digest_before_launch = 0;
    for (size_t i = 0; i < count; i++) {
        struct cltape_place place = cltape_holder_place(uses[i].holder);
        if (has_run || !uses[i].writer)
            cltape_fresh_believe(engine, &place);
        else if (has_holes(uses[i].holder))
            engine->setup->evidence->has_unbelieved_holes = true;
    }
}
