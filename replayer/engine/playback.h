/* The engine's way in: plays a trace's records on one thread, in a worker whose devices are open.
 */
#pragma once

#include "replayer/checks/evidence.h"
#include "replayer/findings.h"
#include "replayer/outline/outline.h"
#include "replayer/targets/targets.h"

struct cltape_playback {
    const struct cltape_outline *outline;
    struct cltape_reader *reader;
    struct cltape_worker *worker;
    struct cltape_findings *findings;
    struct cltape_trial trial;
    struct cltape_evidence *evidence; /* what this trial adds */
    union cltape_dispatch driver;
    struct cltape_pairing *pairings;
    const cltape_id *recorded_devices; /* one for each pairing; 0 if the trace has no device */
    size_t pairing_count;
    double timeout; /* as in cltape_replay_options */
};

/* Ends with a verdict in the findings, or with `trouble` set if the trace could not be read.
 * Nothing is torn down: commands may be pending for good, and the worker is about to end. */
void cltape_playback_run(const struct cltape_playback *playback, struct cltape_error *trouble);
