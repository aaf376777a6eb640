/* In a replay on Oclgrind, folds its reports about kernels into a few notes. It would otherwise
 * print thousands of lines, and a verdict of `match` after them. */
#pragma once

#include "replayer/plan/plan.h"

/* Call this in the worker, before the drivers are loaded. It does nothing unless the plan has a
 * device of Oclgrind's, or if the user has given OCLGRIND_LOG. */
void cltape_oclgrind_notes_begin(const struct cltape_plan *plan);

void cltape_oclgrind_notes_end(struct cltape_remarks *notes);
