/* The host bytes that an exported program's writes read, for as long as those may not be complete.
 */
#pragma once

#include "format/call/layout.h"

struct cltape_pending_writes *cltape_pending_writes_create(void);
void cltape_pending_writes_destroy(struct cltape_pending_writes *writes);

void cltape_pending_writes_add(struct cltape_pending_writes *writes,
                               const struct cltape_call *write, const struct cltape_layout *source);

/* Takes every call, and forgets the writes that it waits for. */
void cltape_pending_writes_follow(struct cltape_pending_writes *writes,
                                  const struct cltape_call *call);

/* Returns the queue of a write that reads from between a layout's first byte and its last, or 0. It
 * forgets that queue's writes, since the caller must finish it. */
cltape_id cltape_pending_writes_take_queue(struct cltape_pending_writes *writes,
                                           const struct cltape_layout *layout);
