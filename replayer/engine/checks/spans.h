/* A walk over a content record's spans, in pieces that are contiguous everywhere. */
#pragma once

#include "replayer/compare/piece.h"
#include "replayer/engine/operations/memory_refs.h"
#include "replayer/engine/operations/transfers.h"

/* Set the first five, and zero the rest. A copy goes on from where the original was. */
struct cltape_spans {
    struct cltape_engine *engine;
    const struct cltape_record *record;
    struct cltape_window window;
    struct cltape_place place; /* says who wrote them */
    const uint8_t *reference;  /* stands for the record's data, unless it is NULL */

    size_t next_span;
    uint64_t packed, span_end; /* of the current piece, and of its span */
    uint64_t data_offset;
};

/* Begin with a piece of size 0. All but its expected bytes is set. */
bool cltape_spans_next(struct cltape_spans *spans, struct cltape_piece *piece);

/* Reads the current piece's recorded bytes. False ends the replay. */
bool cltape_spans_load(const struct cltape_spans *spans, uint8_t *to, size_t size);

/* Reads which of the current piece's bytes a blessing found unwritten: those that are not 0. False
 * if the record does not say. */
bool cltape_spans_load_unwritten(const struct cltape_spans *spans, uint8_t *to, size_t size);

/* The bytes as a recorder would store them here: one span after another, with pointers to
 * allocations as they were when recorded. Those that nothing wrote are the record's, or 0. NULL
 * ends the replay. */
GBytes *cltape_spans_gather(struct cltape_spans spans);

/* What a walk over a whole object needs in place of a record. */
struct cltape_whole {
    struct cltape_record record;
    struct cltape_value fields[CLTAPE_CONTENT_DATA], span[2];
};

/* `bytes` are the object's, as they were read. The walk points into `whole`. */
struct cltape_spans cltape_spans_of_object(struct cltape_engine *engine,
                                           struct cltape_memory_ref ref, uint8_t *bytes,
                                           struct cltape_whole *whole);

/* The same over the host's side of a transfer. */
struct cltape_spans cltape_spans_of_window(struct cltape_engine *engine,
                                           struct cltape_window window, struct cltape_whole *whole);
