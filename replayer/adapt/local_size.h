/* Launches: where they run, with which local size, and what rules add after them. */
#pragma once

#include "replayer/adapt/request.h"

void cltape_launches_run(struct cltape_request *request);

/* The same without a look at the rules. */
void cltape_launches_run_here(struct cltape_request *request);

/* The rule that sends a kernel to the fallback device, or NULL. */
const struct cltape_rule *cltape_launches_diversion(const struct cltape_pairing *pairing,
                                                    const char *const *kernels);
