/* Holds what a trace needs against what the devices have, before any call is made. */
#pragma once

#include "replayer/engine/engine.h"

/* Lists all that is lacking, and if there is anything ends the replay as unsupported. Under --check
 * it ends the replay in any case. */
void cltape_preflight_run(struct cltape_engine *engine);
