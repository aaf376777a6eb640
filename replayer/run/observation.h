/* Makes runs with an observer, and reads what a run has logged. */
#pragma once

#include "replayer/result/findings.h"
#include "replayer/result/log.h"
#include "replayer/run/run.h"

/* Makes a run. Unless the task names a fill or is a profile, new objects get zeroes, so
 * that runs can be compared. It fails as cltape_run_make does, and for a `plan` of NULL, whose
 * error it leaves alone. */
struct cltape_run *cltape_observe(struct cltape_plan *plan, struct cltape_task task,
                                  struct cltape_error *error);

/* Only starts that run; cltape_run_finish waits for it. */
struct cltape_run *cltape_observe_start(struct cltape_plan *plan, struct cltape_task task,
                                        struct cltape_error *error);

/* What the next two return belongs to the run. */

/* Returns an entry of its log; NULL if there is none, or if `run` is NULL. */
GBytes *cltape_run_entry(const struct cltape_run *run, enum cltape_log_kind kind, uint64_t key);

/* Returns the CONTENTS in its log, as a table from object ids to GBytes. */
GHashTable *cltape_run_contents(struct cltape_run *run);

/* Returns an entry that is a cltape_outcome, made safe to read. Its verdict is MATCH if there is no
 * such entry. */
struct cltape_outcome cltape_run_outcome(const struct cltape_run *run, enum cltape_log_kind kind,
                                         uint64_t key);

/* Makes a run that times each kernel by the driver's profiling events, and returns an array of
 * cltape_kernel_time. If the run does not get to its end, that is empty and `*obstacle` says why;
 * free it. It fails like cltape_observe. */
GArray *cltape_profile_take(struct cltape_plan *plan, char **obstacle, struct cltape_error *error);
