/* When to look at the host memory that a command takes or fills. All of this needs the state lock.
 */
#pragma once

#include "recorder/capture/memory/pending.h"

/* Sends an INPUT of all that the host has put there, which leaves out what earlier commands are
 * still to fill. `taker` is NULL if the bytes are taken at once. False if they cannot be read. */
bool cltape_host_data_send(const struct cltape_contents *contents, struct cltape_node *taker);

/* The command takes the bytes when it runs: now, or once a user event is set. */
void cltape_host_data_take(struct cltape_capture *capture, const struct cltape_contents *contents,
                           struct cltape_watch *watch);

/* The command fills them: sends an OUTPUT once it is known to be complete. NULL if memory ran out.
 */
struct cltape_pending *cltape_host_data_fill(struct cltape_capture *capture,
                                             enum cltape_access access,
                                             const struct cltape_contents *contents,
                                             struct cltape_watch *watch);

#define CLTAPE_UNCAPTURED "moved data that cltape could not capture"
