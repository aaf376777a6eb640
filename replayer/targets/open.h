/* Getting hold of the chosen devices in a worker. */
#pragma once

#include "replayer/targets/choice.h"
#include "replayer/targets/worker.h"

/* Once, in a worker that has applied the target's settings: loads the chosen
 * devices' drivers and no others, and sets each pairing's handles. `dispatch` gets the loader's
 * functions, and NULL for those that it lacks. */
bool cltape_pairings_open(struct cltape_worker *worker, struct cltape_pairing *pairings,
                          size_t count, union cltape_dispatch *dispatch,
                          struct cltape_error *error);
