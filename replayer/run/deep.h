/* The parent's part of judging a deep trace, which result/deep.h explains. */
#pragma once

#include "replayer/run/run.h"

enum {
    CLTAPE_MASK_FILL_COUNT = 3
};

/* The fills of the runs that a mask is made of, in the order that cltape_deep_mask needs. */
extern const enum cltape_fill cltape_mask_fills[CLTAPE_MASK_FILL_COUNT];

/* Returns a log of masks for the DEEP records, from runs on the plan's target. It fails
 * like cltape_run_make. */
struct cltape_log *cltape_deep_find_masks(struct cltape_plan *plan, struct cltape_error *error);

/* Whether a replay that ignores the DEEP records must follow the one with these findings. */
bool cltape_deep_needs_plain(const struct cltape_findings *deep);

/* Whether the findings of that replay are the verdict. */
bool cltape_deep_yields_to(const struct cltape_findings *deep, const struct cltape_findings *plain);

/* Notes if an earlier launch than the one that the findings name went unchecked. */
void cltape_deep_add_notes(struct cltape_findings *findings);
