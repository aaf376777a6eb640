/* Finds the new object whose uninitialised contents a wrong output was computed from. */
#pragma once

#include "replayer/run/fill_runs.h"

/* Makes the judge's findings UNSUPPORTED, for a reason that names the object and the kernel.
 * `is_confirmed` says that a witness depends on fresh memory as well, so the fault is the
 * program's. Fails like cltape_attempt_make. */
bool cltape_fresh_origin_blame(struct cltape_fill_runs *runs,
                               const struct cltape_fill_evidence *judged, bool is_confirmed,
                               struct cltape_findings *findings);
