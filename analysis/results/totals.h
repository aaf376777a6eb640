/* What a list of cases comes to. */
#pragma once

#include "analysis/results/cases.h"

struct cltape_suite_tally {
    const GPtrArray *cases;
    uint64_t counts[CLTAPE_CASE_OUTCOME_COUNT]; /* PENDING includes those that no shard has */
    uint64_t partial_passes;                    /* those that left something out */
    const char *idle_target; /* one on which nothing could be replayed, or NULL */
};

/* `is_whole` is false for one shard of several. */
struct cltape_suite_tally cltape_suite_tally(const GPtrArray *cases, uint64_t missing,
                                             bool is_whole);

enum cltape_suite_state {
    CLTAPE_SUITE_PASSED,
    CLTAPE_SUITE_FAILED,
    CLTAPE_SUITE_BROKEN, /* a trace could not be read */
    CLTAPE_SUITE_IDLE,
};

enum cltape_suite_state cltape_suite_state(const struct cltape_suite_tally *tally);
const char *cltape_suite_state_name(enum cltape_suite_state state);

/* Why it is not green although no case is at fault, or NULL. Free it. */
char *cltape_suite_shortfall(const struct cltape_suite_tally *tally);

/* "12 pass (2 in part), 1 fail". Free it. */
char *cltape_suite_counts(const struct cltape_suite_tally *tally);
