/* The preflight compares what a trace needs with what the devices have, before any call is made. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Lists in the findings all that the devices lack. */
void cltape_preflight_run(struct cltape_engine *engine);

/* Returns a new set of the programs whose text mentions something that a device lacks. */
GHashTable *cltape_preflight_suspects(const struct cltape_engine *engine);

/* Ends the replay if anything is lacking, and under --check in any case. */
void cltape_preflight_conclude(struct cltape_engine *engine);
