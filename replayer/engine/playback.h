/* The engine's way in: plays a trace's records on one thread, in a worker whose devices are open.
 */
#pragma once

#include "replayer/checks/fills.h"
#include "replayer/engine/observer.h"
#include "replayer/findings.h"
#include "replayer/options.h"
#include "replayer/outline/outline.h"
#include "replayer/targets/targets.h"

struct cltape_playback {
    const struct cltape_outline *outline;
    const struct cltape_replay_options *options;
    struct cltape_fill_plan fill_plan;
    bool ignores_contests;   /* a witness has shown that no write of the host's is missing */
    const char *dump_folder; /* or NULL */
    struct cltape_observer *observer; /* or NULL */

    struct cltape_pairing *pairings;
    const cltape_id *recorded_devices; /* one for each pairing; 0 if the trace has no device */
    size_t pairing_count;
    struct cltape_pairing *fallback; /* follows the others; or NULL */

    GHashTable *replacements; /* a program's id to the source that it is made from; or NULL */
    const char *loan_failure; /* why --programs-from gave nothing; or NULL */
    const struct cltape_lending *lending; /* if it only builds programs for another trace */

    /* The worker's own. */
    struct cltape_reader *reader;
    struct cltape_worker *worker;
    union cltape_dispatch driver;
    struct cltape_findings *findings;
    struct cltape_fill_evidence *fill_evidence;
    struct cltape_result *results; /* by call number; or NULL */
};

/* Ends with a verdict in the findings, or with `trouble` set if the trace could not be read.
 * Nothing is torn down: commands may be pending for good, and the worker is about to end. */
void cltape_playback_run(const struct cltape_playback *playback, struct cltape_error *trouble);
