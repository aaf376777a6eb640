/* A walk over a content record's spans, in pieces that are contiguous everywhere. */
#pragma once

#include "replayer/checks/piece.h"
#include "replayer/operations/transfers.h"

/* Set the first four, and zero the rest. A copy goes on from where the original was. */
struct cltape_spans {
    struct cltape_engine *engine;
    const struct cltape_record *record;
    struct cltape_window window;
    struct cltape_place place; /* says who wrote them */

    size_t next_span;
    uint64_t packed, span_end; /* of the current piece, and of its span */
    uint64_t data_offset;
};

/* Begin with a piece of size 0. All but its expected bytes is set. */
bool cltape_spans_next(struct cltape_spans *spans, struct cltape_piece *piece);

/* Reads the current piece's recorded bytes. False ends the replay. */
bool cltape_spans_load(const struct cltape_spans *spans, uint8_t *to, size_t size);
