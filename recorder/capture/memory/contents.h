/* Sends parts of the program's memory as INPUT, OUTPUT and CONTESTED records. */
#pragma once

#include "format/call/record.h"

struct cltape_contents {
    uint64_t ticket;
    cltape_id object;
    unsigned flags;
    struct cltape_layout layout;
};

/* Spans are kept in a buffer, rising. */
#define CLTAPE_SPANS(spans) CLTAPE_ITEMS(spans, struct cltape_span)
#define CLTAPE_SPAN_COUNT(spans) CLTAPE_ITEM_COUNT(spans, struct cltape_span)

/* One that is empty is left out, and one that touches the last is merged with it. */
void cltape_spans_add(struct cltape_buffer *spans, uint64_t offset, uint64_t size);
uint64_t cltape_spans_size(const struct cltape_buffer *spans);

/* The bytes of some spans of readable memory, as a value that no longer depends on that memory. */
struct cltape_value cltape_contents_gather(struct cltape_arena *arena,
                                           const struct cltape_layout *layout,
                                           const struct cltape_buffer *spans);

/* `before` is for CONTESTED, and otherwise NULL. */
void cltape_contents_emit(enum cltape_record_type type, const struct cltape_contents *contents,
                          const struct cltape_buffer *spans, struct cltape_value data,
                          const struct cltape_value *before);

/* Gathers from a copy of the memory, and emits. */
void cltape_contents_send_copy(enum cltape_record_type type, const struct cltape_contents *contents,
                               const struct cltape_buffer *spans, const struct cltape_layout *copy);

/* The same from the memory itself. */
void cltape_contents_send(enum cltape_record_type type, const struct cltape_contents *contents,
                          const struct cltape_buffer *spans);
