/* Gets the facts (model/programs/facts.h) of a trace's programs. */
#pragma once

#include "replayer/plan/plan.h"

/* Gives each program of the plan's prescan of which the trace makes kernels either `facts` or
 * `why_no_facts`. It does nothing the second time, and fails only for an interruption or trouble
 * with the system. */
bool cltape_plan_inspect(struct cltape_plan *plan, struct cltape_error *error);
