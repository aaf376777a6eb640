/* `replay --profile`. */
#pragma once

#include "analysis/faults/timing.h"
#include "cli/cli.h"

/* Times the kernels and adds them to a replay's report. Prints them too, unless JSON is asked for.
 */
bool cltape_profile_report(struct cltape_replay_setup setup, json_t *report,
                           struct cltape_error *error);
