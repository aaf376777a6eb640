/* Completes a plan with what takes runs of its own. For --programs-from, those build the sources in
 * another trace, and their binaries take the place of the ones whose sources this trace lacks. */
#pragma once

#include "replayer/run/run.h"

/* Makes a plan that is ready to run. The prescan's programs get the texts that were found for them.
 * It fails as cltape_plan_create and cltape_run_make do. */
struct cltape_plan *cltape_plan_prepare(struct cltape_replay_setup setup,
                                        struct cltape_error *error);
