/* Says why a rule that the user gave had no effect. Without that, a mistake in a rule would look
 * like a workaround that does not help. */
#pragma once

#include "replayer/plan/plan.h"
#include "replayer/result/findings.h"

/* Returns a sentence for each replace_source that finds nothing in the trace. Unref the array. */
GPtrArray *cltape_rules_unmatched_sources(const GPtrArray *rules,
                                          const struct cltape_prescan *prescan);

/* After a replay, adds those and the other reasons to its notes. `used` holds the rules that did
 * something. */
void cltape_rules_note_unused(const struct cltape_plan *plan, GPtrArray *used,
                              struct cltape_remarks *notes);
