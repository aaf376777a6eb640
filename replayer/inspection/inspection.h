/* Gets the facts (model/programs/facts.h) of a trace's programs.
 *
 * history.h reads how each program was built, and jobs.h makes a request of each build that
 * matters. Its facts come from the trace, if that stores them for the same code, and otherwise from
 * the cache or the inspector (inspector.h). The facts of a program's builds are then merged. */
#pragma once

#include "replayer/inspection/jobs.h"
#include "replayer/plan/plan.h"

/* Gives each program of the plan's prescan of which the trace makes kernels either `facts` or
 * `why_no_facts`. It does nothing the second time, and fails only for an interruption or trouble
 * with the system. */
bool cltape_plan_inspect(struct cltape_plan *plan, struct cltape_error *error);

/* Returns a trace's jobs with the inspector's answers, whether or not the trace stores facts. */
struct cltape_inspection_jobs *cltape_trace_inspect(const char *trace,
                                                    const struct cltape_replay_options *options,
                                                    struct cltape_error *error);
