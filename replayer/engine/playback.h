/* The engine's way in: plays a trace's records on one thread, in a worker whose devices are open.
 */
#pragma once

#include "replayer/engine/checks/fills.h"
#include "replayer/engine/core/observer.h"
#include "replayer/plan/plan.h"
#include "replayer/result/findings.h"

/* What one run of a plan is asked to do. A zeroed one is a plain replay. */
struct cltape_task {
    struct cltape_fill_plan fill_plan;
    bool ignores_contests;   /* a witness has shown that no write of the host's is missing */
    const char *dump_folder; /* or NULL */
    struct cltape_observer *observer;     /* or NULL */
    const struct cltape_lending *lending; /* if it only builds programs for another trace */
};

struct cltape_playback {
    struct cltape_plan plan;
    struct cltape_task task;

    /* The worker's own. */
    struct cltape_reader *reader;
    struct cltape_worker *worker;
    union cltape_dispatch driver;
    struct cltape_findings *findings;
    struct cltape_fill_evidence *fill_evidence;
    struct cltape_call_result *results; /* by call number; or NULL */
};

/* Ends with a verdict in the findings, or with `trouble` set if the trace could not be read.
 * Nothing is torn down: commands may be pending for good, and the worker is about to end. */
void cltape_playback_run(const struct cltape_playback *playback, struct cltape_error *trouble);
