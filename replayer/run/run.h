/* A run is one pass of a worker through a plan's trace. It has a verdict however the worker ends.
 *
 * The worker gets the plan and its task, and nothing else of the parent's. It keeps its findings in
 * shared memory, where the parent follows its progress and finds them after a crash. All other
 * answers go into its log (result/log.h). */
#pragma once

#include "replayer/plan/plan.h"
#include "replayer/plan/task.h"
#include "replayer/result/log.h"

typedef struct cltape_run {
    struct cltape_plan *plan;
    struct cltape_worker *worker; /* until the run is finished */
    struct cltape_dumps *dumps;   /* NULL unless the task has a folder for them */
    const char *purpose;          /* the task's */

    /* If the run is observed, a match only says that it came to its end. */
    struct cltape_findings findings;
    struct cltape_fill_result fills;
    struct cltape_log *log; /* NULL if the plan has no device */
    GBytes *printed;        /* its standard output; NULL if that was too long to keep */
    GArray *results;        /* cltape_call_result by call number, if the task keeps them */
    GHashTable *contents;   /* see cltape_run_contents */
} cltape_run;

/* Makes a run. Whatever the target does or lacks shows in the findings. It returns NULL only if a
 * file cannot be read or written, the system refuses a process, or the user interrupts. */
struct cltape_run *cltape_run_make(struct cltape_plan *plan, const struct cltape_task *task,
                                   struct cltape_error *error);

/* These are the two halves of that, so that several runs can go on at once. */
struct cltape_run *cltape_run_start(struct cltape_plan *plan, const struct cltape_task *task,
                                    struct cltape_error *error);
bool cltape_run_finish(struct cltape_run *run, struct cltape_error *error);

/* Ends the worker if it still runs. `run` may be NULL. */
void cltape_run_destroy(struct cltape_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_run, cltape_run_destroy)

/* Makes a plan that is ready to run. For --programs-from, runs of their own build the sources in
 * another trace; their binaries take the place of those whose sources this trace lacks, and the
 * prescan's programs get their texts. It fails as cltape_plan_create and cltape_run_make do. */
struct cltape_plan *cltape_plan_prepare(struct cltape_replay_setup setup,
                                        struct cltape_error *error);
