#include "replayer/engine/checks/restoration.h"

#include "replayer/engine/operations/queues.h"

#include <string.h>

/* A measurement follows rounding and order into later results, so those need no help. */
static bool is_free(const struct cltape_piece *piece)
{
    return piece->writer && piece->writer->freedoms &
                                (CLTAPE_UNJUDGEABLE | CLTAPE_FREE_GROUP_SIZE | CLTAPE_FREE_IGNORED);
}

static bool has_free_piece(struct cltape_spans walk)
{
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        if (is_free(&piece))
            return true;
    return false;
}

/* `object` has the object's bytes. Returns false if they are no longer those of the output. */
static bool patch(struct cltape_spans walk, uint8_t *object, uint64_t size)
{
    walk.substitute = NULL;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (!is_free(&piece))
            continue;
        if (piece.offset > size || piece.size > size - piece.offset ||
            memcmp(object + piece.offset, piece.actual, piece.size) != 0 ||
            !cltape_spans_load(&walk, object + piece.offset, piece.size))
            return false;
        cltape_spans_relocate(&walk, &piece, object + piece.offset);
    }
    return true;
}

void cltape_output_restore_object(const struct cltape_spans *start)
{
    struct cltape_engine *engine = start->engine;
    if (!engine->plan->prescan->is_inspected || !has_free_piece(*start))
        return;
    struct cltape_memory_ref ref = cltape_memory_ref_find(engine, start->window.object);
    if (!ref.mem || ref.mem->mem.mappings || cltape_events_are_blocking(engine))
        return;
    struct cltape_place place = cltape_memory_ref_place(ref);
    g_autofree uint8_t *object = cltape_memory_ref_alloc(ref);
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    if (!object || !cltape_queues_drain(engine) ||
        !cltape_memory_ref_read_directly(engine, ref, object) ||
        !patch(*start, object, place.layout.row_size) ||
        !cltape_memory_ref_write_directly(engine, ref, object))
        return;
    struct cltape_spans walk = *start;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        place.layout = cltape_layout_linear(piece.offset, piece.size);
        if (is_free(&piece))
            cltape_place_restore(&place);
    }
}

void cltape_output_note_restored(const struct cltape_spans *start)
{
    if (start->engine->plan->prescan->is_inspected && has_free_piece(*start))
        cltape_place_restore(&start->place);
}
