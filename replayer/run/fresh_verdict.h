/* The verdict on a difference that fresh memory may explain. checks/fills.h has the terms.
 *
 *     the wrong bytes are     a witness says                      verdict
 *     written                                                     mismatch
 *     unwritten or derived    it writes them as recorded          mismatch
 *     unwritten               it leaves them unwritten too        they are left out
 *     unwritten               nothing                             unsupported
 *     derived                 anything else                       unsupported, naming the object
 *
 * The build that gave the trace's results is its own witness, if it runs with the same settings and
 * sources. No other target is. */
#pragma once

#include "replayer/run/fill_runs.h"
#include "replayer/run/witnesses.h"

/* `plain` and `findings` are those of the plain run, which `runs` made; the findings are changed to
 * the final ones. Fails like cltape_attempt_make. */
bool cltape_fresh_verdict(struct cltape_fill_runs *runs, struct cltape_witnesses *witnesses,
                          const struct cltape_fill_evidence *plain,
                          struct cltape_findings *findings);
