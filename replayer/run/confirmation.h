/* Replays a trace until its verdict is sure. A difference is a mismatch only if it comes again, and
 * if neither the evidence about its kernels nor uninitialised memory explains it. */
#pragma once

#include "replayer/run/witnesses.h"

/* Returns a run with the final findings, and the log and the text that go with them. Only the first
 * run keeps the results of calls, which go to `*results`, or dumps outputs: the task is changed to
 * ask for neither again. It fails like cltape_run_make. */
struct cltape_run *cltape_replay_confirmed(struct cltape_plan *plan, struct cltape_task *task,
                                           GArray **results, struct cltape_witnesses *witnesses,
                                           struct cltape_error *error);

/* Whether two runs ended alike, and computed the same on the way. */
bool cltape_findings_agree(const struct cltape_findings *first,
                           const struct cltape_findings *second);

/* The parent's part of the check for uninitialised memory, which result/fills.h explains. All that
 * can fail here does so like cltape_run_make. */
/* Runs of one trace on one target, of which each may read the logs of those before it. */
typedef struct cltape_fill_runs {
    struct cltape_plan *plan;
    struct cltape_task *task; /* to which each run adds its fill */
    struct cltape_error *error;
    struct cltape_log *logs[CLTAPE_INPUT_LOG_COUNT]; /* NULL until there is such a run */
} cltape_fill_runs;

void cltape_fill_runs_release(struct cltape_fill_runs *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cltape_fill_runs, cltape_fill_runs_release)

/* Makes a run, and keeps its log if a later stage reads that. */
struct cltape_run *cltape_fill_run(struct cltape_fill_runs *runs, enum cltape_fill fill,
                                   struct cltape_fill_plan plan);

/* Makes a run that goes only as far as one output, to learn that output's digest. */
struct cltape_run *cltape_fill_probe(struct cltape_fill_runs *runs, enum cltape_fill fill,
                                     uint64_t output, uint64_t filled_objects);

/* `plain` is the last of `runs`, and ended at an output that uninitialised memory may explain. This
 * gives it the final findings, and the log that goes with them. */
bool cltape_uninitialised_judge(struct cltape_fill_runs *runs, struct cltape_witnesses *witnesses,
                                struct cltape_run *plain);

/* The verdict on what kernels print with printf.
 *
 * A driver prints straight to the process's output, where a recorder cannot tell the text from the
 * program's own. So the right text comes from a blessing, or else from a witness. */
/* Compares a run's text with the blessed one, and changes its findings if they differ. Those must
 * be a match so far. */
void cltape_printed_judge_blessed(struct cltape_run *run);

/* Does that for a trace that is not blessed. The recorded build decides, and so does a witness that
 * the user named. Any other may rightly print other text, so it takes two families that agree to
 * make a mismatch. It fails like cltape_run_make. */
bool cltape_printed_judge_by_witness(struct cltape_run *run, const struct cltape_task *task,
                                     struct cltape_witnesses *witnesses,
                                     struct cltape_error *error);
