/* Host memory that a write may still be reading.
 *
 * Programs that reuse such memory too early often get away with it. A replay is quicker to get
 * there, so it first waits for the write. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Notes what an enqueued command reads. */
void cltape_sources_add(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                        const struct cltape_layout *layout);

/* Before the host changes these bytes. While there is a gate, the change may be meant for the
 * write, so nothing waits. */
void cltape_transfers_await_reads(struct cltape_engine *engine, const struct cltape_layout *layout);
