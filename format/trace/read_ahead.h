/* Loads a trace's blocks in their order on other threads, before a reader asks for them. */
#pragma once

#include "format/trace/container.h"

struct cltape_read_ahead;

/* `blocks` is one of the container's lists. Without `unpacks` they are only checked. Returns NULL
 * where threads would gain nothing, or cannot be had. */
struct cltape_read_ahead *cltape_read_ahead_create(const struct cltape_container *container,
                                                   const struct cltape_buffer *blocks,
                                                   bool unpacks);

/* Accepts NULL. */
void cltape_read_ahead_destroy(struct cltape_read_ahead *ahead);

/* Works like cltape_container_load, which it falls back to for a block that is out of order or
 * damaged. `ahead` may be NULL. */
bool cltape_read_ahead_load(struct cltape_read_ahead *ahead, struct cltape_container *container,
                            const struct cltape_block *block, struct cltape_buffer *raw,
                            struct cltape_error *error);
