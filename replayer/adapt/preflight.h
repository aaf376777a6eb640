/* Holds what a trace needs against what the devices have, before any call is made. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Lists all that is lacking. */
void cltape_preflight_run(struct cltape_engine *engine);

/* A new set of the programs whose text mentions something that a device lacks. */
GHashTable *cltape_preflight_suspects(const struct cltape_engine *engine);

/* Ends the replay if anything is lacking, and under --check in any case. */
void cltape_preflight_conclude(struct cltape_engine *engine);
