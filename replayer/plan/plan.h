/* All that is settled about a trace on a target before its first run. */
#pragma once

#include "model/prescan/prescan.h"
#include "replayer/plan/options.h"
#include "replayer/targets/pairing.h"

struct cltape_plan {
    const struct cltape_prescan *prescan;
    const struct cltape_replay_options *options;

    struct cltape_pairing *pairings;
    const cltape_id *recorded_devices; /* one for each pairing; 0 if the trace has no device */
    size_t pairing_count;
    struct cltape_pairing *fallback; /* follows the others; or NULL */

    GHashTable *replacements;    /* a program's id to the source that it is made from; or NULL */
    const char *rebuild_failure; /* why --programs-from gave nothing; or NULL */
};
