/* Says why a rule that the user gave had no effect. Without that, a mistake in a rule would look
 * like a workaround that does not help. */
#pragma once

#include "replayer/plan/plan.h"
#include "replayer/result/findings.h"

/* After a replay, adds the reasons to its notes. `used` holds the rules that did something. */
void cltape_rules_note_unused(const struct cltape_plan *plan, GPtrArray *used,
                              struct cltape_remarks *notes);
