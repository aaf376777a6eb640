/* Compares output bytes, and reports the first that is wrong. */
#pragma once

#include "replayer/checks/piece.h"
#include "replayer/engine/engine.h"

/* True if the piece is as recorded, pointers to allocations aside. Otherwise the replay has ended,
 * unless the current trial lets the difference pass. `site` is the call that delivered the bytes.
 */
bool cltape_comparison_run(struct cltape_engine *engine, const struct cltape_piece *piece,
                           struct cltape_site site);
