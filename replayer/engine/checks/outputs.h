/* Checks the bytes that a call has delivered. Differences that are no fault are taken out in turn:
 * pointers to allocations, what compare/comparison.h excuses, and what uninitialised.h lets pass.
 */
#pragma once

#include "replayer/engine/checks/spans.h"

/* Compares an output with its recorded bytes or their hashes, logs the copies that are asked for,
 * and reports a difference to the engine. Bytes that may differ get their recorded values, since
 * later inputs build on those. `site` is the call that delivered the bytes. */
void cltape_output_check(const struct cltape_spans *start, struct cltape_site site);

/* Compares the bytes with the walk's reference, and reports nothing to the engine. If they differ,
 * `outcome` says how. */
bool cltape_output_differs(struct cltape_spans walk, struct cltape_site site, bool may_round,
                           struct cltape_outcome *outcome);
