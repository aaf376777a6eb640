/* A walk over the bytes of an input or an output, piece by piece.
 *
 * A content record has bytes only for some spans of a transfer. The walk finds where each lies in
 * the trace, in the object and in this process, and for an output who wrote it:
 *
 *     for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
 *         cltape_spans_load(&walk, recorded, piece.size);
 */
#pragma once

#include "replayer/compare/piece.h"
#include "replayer/engine/operations/memory_refs.h"
#include "replayer/engine/operations/transfers.h"

/* Set the first six, and zero the rest. A copy goes on from where the original was. */
struct cltape_spans {
    struct cltape_engine *engine;
    const struct cltape_record *record;
    struct cltape_window window;
    struct cltape_place place; /* says who wrote the bytes */
    const uint8_t *reference;  /* is used in the place of the record's data, unless it is NULL */
    uint8_t *substitute;       /* pieces have these as their actual bytes, unless it is NULL */

    uint8_t *in_memory; /* where the current piece lies, even if there is a substitute */
    size_t next_span;
    uint64_t packed, span_end; /* of the current piece and its span, without gaps between rows */
    uint64_t data_offset;      /* of the current piece, among the record's bytes */
};

static inline bool cltape_spans_have_flag(const struct cltape_spans *spans,
                                          enum cltape_content_flag flag)
{
    return CLTAPE_FIELD(spans->record, CONTENT_FLAGS)->number & flag;
}

/* Moves on to the next piece, and sets all of it but its expected bytes. Begin with one of size 0.
 * Returns false at the end. */
bool cltape_spans_next(struct cltape_spans *spans, struct cltape_piece *piece);

/* Reads the current piece's recorded bytes. A failure ends the replay. */
bool cltape_spans_load(const struct cltape_spans *spans, uint8_t *to, size_t size);

/* Reads a mask that is not 0 for each byte of the current piece that a blessing found unwritten.
 * Returns false if the record has no mask. */
bool cltape_spans_load_unwritten(const struct cltape_spans *spans, uint8_t *to, size_t size);

/* Turns the pointers among a piece's recorded bytes into pointers to the allocations here. */
void cltape_spans_relocate(const struct cltape_spans *spans, const struct cltape_piece *piece,
                           uint8_t *bytes);

/* Does the opposite to a piece's actual bytes, or a copy of them. */
void cltape_spans_restore_pointers(const struct cltape_spans *spans,
                                   const struct cltape_piece *piece, uint8_t *bytes);

/* Relocates a piece's recorded bytes, and puts them in the place of its actual ones. */
void cltape_spans_put(const struct cltape_spans *spans, const struct cltape_piece *piece,
                      uint8_t *bytes);

void cltape_spans_note_host_wrote(const struct cltape_spans *spans,
                                  const struct cltape_piece *piece);

/* Loads and puts every piece, or only those that nothing has written, which then count as the
 * host's. A failure ends the replay. */
bool cltape_spans_put_all(struct cltape_spans spans, bool only_unwritten);

/* Returns the bytes as a recorder would store them here: one span after another, with pointers to
 * allocations as they were when recorded. Those that nothing wrote are the record's, or 0. NULL
 * ends the replay. */
GBytes *cltape_spans_gather(struct cltape_spans spans);

/* These return a walk that has no recorded bytes: over a whole object, which has been read into
 * `bytes`, or over the host's side of a transfer. */
struct cltape_spans cltape_spans_of_object(struct cltape_engine *engine,
                                           struct cltape_memory_ref ref, uint8_t *bytes);
struct cltape_spans cltape_spans_of_window(struct cltape_engine *engine,
                                           struct cltape_window window);

/* Reads a whole object and gathers its bytes. Returns NULL if it cannot. */
GBytes *cltape_spans_read_object(struct cltape_engine *engine, struct cltape_memory_ref ref);
