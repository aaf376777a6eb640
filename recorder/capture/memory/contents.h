/* Sends parts of the program's memory as INPUT, OUTPUT and CONTESTED records. */
#pragma once

#include "format/call/record.h"

struct cltape_contents {
    uint64_t ticket;
    cltape_id object;
    unsigned flags;
    struct cltape_layout layout;
};

/* Spans are kept in a buffer, in rising order. */
#define CLTAPE_SPANS(spans) CLTAPE_ITEMS(spans, struct cltape_span)
#define CLTAPE_SPAN_COUNT(spans) CLTAPE_ITEM_COUNT(spans, struct cltape_span)

/* Appends a span, unless it is empty. One that touches the last is merged with it. */
void cltape_spans_add(struct cltape_buffer *spans, uint64_t offset, uint64_t size);
uint64_t cltape_spans_size(const struct cltape_buffer *spans);

/* Adds the spans between two addresses where memory differs from `copy`, which holds its bytes from
 * the address `start`. They are offsets from `start`, and aligned to `grain`, a power of two. */
void cltape_spans_add_changes(struct cltape_buffer *spans, const uint8_t *copy, uint64_t start,
                              uint64_t begin, uint64_t end, uint64_t grain);

/* Goes through the spans of a layout as runs of contiguous addresses. Set the first two members. */
struct cltape_runs {
    const struct cltape_layout *layout;
    const struct cltape_buffer *spans;
    size_t span;
    uint64_t taken;         /* of that span */
    uint64_t address, size; /* of the current run */
};

/* Moves to the next run of at most `most` bytes, or returns false at the end. */
bool cltape_runs_next(struct cltape_runs *runs, uint64_t most);

/* Copies without risk of a fault, from memory that the program owns and that any of its threads may
 * be freeing. Returns false if it is gone. */
bool cltape_contents_copy_safely(uint8_t *to, uint64_t address, size_t size);

/* Returns the bytes of some spans of readable memory, as a value that no longer depends on that
 * memory. */
struct cltape_value cltape_contents_gather(struct cltape_arena *arena,
                                           const struct cltape_layout *layout,
                                           const struct cltape_buffer *spans);

/* Sends a record with data that is already gathered. `before` is NULL except for CONTESTED. */
void cltape_contents_emit(enum cltape_record_type type, const struct cltape_contents *contents,
                          const struct cltape_buffer *spans, struct cltape_value data,
                          const struct cltape_value *before);

/* Sends a record whose data comes from a copy of the memory, which has the layout `copy`. */
void cltape_contents_send_copy(enum cltape_record_type type, const struct cltape_contents *contents,
                               const struct cltape_buffer *spans, const struct cltape_layout *copy);

/* Sends a record whose data comes from the memory itself. */
void cltape_contents_send(enum cltape_record_type type, const struct cltape_contents *contents,
                          const struct cltape_buffer *spans);
