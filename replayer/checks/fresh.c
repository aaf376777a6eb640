#include "replayer/checks/fresh.h"

#include "replayer/operations/queues.h"

#include <errno.h>
#include <string.h>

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
    rewind(trial->pieces);
    engine->believed_holes = g_hash_table_new(NULL, NULL);
    for (struct listed_hole hole; fread(&hole, sizeof hole, 1, trial->holes) == 1;) {
        void *key = cltape_pointer(hole.owner);
        if (!g_hash_table_contains(engine->believed_holes, key))
            g_hash_table_insert(engine->believed_holes, key, g_new0(struct cltape_extents, 1));
        cltape_extents_set(g_hash_table_lookup(engine->believed_holes, key), hole.begin, hole.end,
                           CLTAPE_HOST_WRITER);
    }
}

void cltape_fresh_fill(struct cltape_engine *engine, struct cltape_holder holder)
{
    enum cltape_stage stage = engine->setup->trial.stage;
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

/* Whether anything has been written into the holes; also true if there is no telling. */
static bool bears_mark(struct cltape_engine *engine, struct cltape_holder holder)
{
    if (engine->gates)
        return true;
    cltape_engine_step(engine, engine->site, engine->setup->outline->duration_ns);
    cltape_queues_drain(engine);
    g_autofree uint8_t *bytes = cltape_holder_alloc(holder);
    if (!bytes || !cltape_holder_read(engine, holder, bytes))
        return true;
    struct cltape_place place = cltape_holder_place(holder);
    for (struct cltape_span hole = {0}; cltape_place_next_hole(&place, &hole);)
        for (uint64_t i = hole.offset; i < hole.offset + hole.size; i++)
            if (bytes[i] != CLTAPE_FILL)
                return true;
    return false;
}

void cltape_fresh_expose(struct cltape_engine *engine, const struct cltape_use *uses, size_t count)
{
    for (size_t i = 0; i < count && !engine->has_exposed_fresh_bytes; i++)
        engine->has_exposed_fresh_bytes = has_holes(uses[i].holder);
    if (engine->setup->trial.stage != CLTAPE_STAGE_SURVEY)
        return;
    bool has_run = false;
    for (size_t i = 0; i < count && !has_run; i++)
        has_run =
            uses[i].is_writable && has_holes(uses[i].holder) && bears_mark(engine, uses[i].holder);
    for (size_t i = 0; i < count; i++) {
        struct cltape_place place = cltape_holder_place(uses[i].holder);
        if (has_run || !uses[i].is_writable)
            cltape_fresh_believe(engine, &place);
    }
}
