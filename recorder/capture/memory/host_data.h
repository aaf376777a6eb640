/* Sends the host memory that a command takes or fills, each at the right moment. All of these need
 * the state lock. */
#pragma once

#include "recorder/capture/memory/pending.h"

/* Sends an INPUT of the bytes that the host has put there, without those that earlier commands are
 * still to fill. `taker` is the command's node, or NULL if the bytes are taken at once. Returns
 * false if they cannot be read. */
bool cltape_host_data_send(const struct cltape_contents *contents, struct cltape_order_node *taker);

/* Sends the INPUT when the command may run: now, or when its last user event is set. */
void cltape_host_data_take(struct cltape_capture *capture, const struct cltape_contents *contents,
                           struct cltape_memory_watch *watch);

/* Sends an OUTPUT once the command is known to be complete. Returns NULL if memory ran out. */
struct cltape_pending *cltape_host_data_fill(struct cltape_capture *capture,
                                             enum cltape_host_access access,
                                             const struct cltape_contents *contents,
                                             struct cltape_memory_watch *watch);

#define CLTAPE_UNCAPTURED "moved data that cltape could not capture"
