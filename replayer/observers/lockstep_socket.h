/* The socket between two replays in lock-step. Waiting on it is no hang: the other side has its own
 * deadline, and its end closes when it dies. */
#pragma once

#include "replayer/engine/core/engine.h"

#define CLTAPE_PEER_ENDED "the other replay has ended"

/* False ends the replay. */
bool cltape_lockstep_send(struct cltape_engine *engine, int line, const void *bytes, size_t size);
bool cltape_lockstep_receive(struct cltape_engine *engine, int line, void *bytes, size_t size);
