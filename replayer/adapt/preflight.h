/* The preflight compares what a trace needs with what the devices have, before any call is made. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Lists all that is lacking. It ends the replay if anything is, and under --check in any case. */
void cltape_preflight_run(struct cltape_engine *engine);
