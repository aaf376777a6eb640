/* Counts the outcomes of a list of cases, and decides from them whether the suite has passed. */
#pragma once

#include "analysis/results/cases.h"

struct cltape_suite_totals {
    const GPtrArray *cases;
    uint64_t counts[CLTAPE_CASE_OUTCOME_COUNT]; /* PENDING includes those that no shard has */
    uint64_t partial_passes;                    /* passes that left something out */
    const char *idle_target; /* a target on which nothing could be replayed, or NULL */
};

/* `missing` is the number of cases that no shard has. `is_whole` is false for one shard of several.
 * The cases must outlive the totals. */
struct cltape_suite_totals cltape_suite_totals(const GPtrArray *cases, uint64_t missing,
                                               bool is_whole);

enum cltape_suite_state {
    CLTAPE_SUITE_PASSED,
    CLTAPE_SUITE_FAILED,
    CLTAPE_SUITE_BROKEN, /* a trace could not be read */
    CLTAPE_SUITE_IDLE,   /* nothing failed, but there is an idle target */
};

enum cltape_suite_state cltape_suite_state(const struct cltape_suite_totals *totals);
const char *cltape_suite_state_name(enum cltape_suite_state state);

/* Says why the suite has not passed although no case is at fault, or returns NULL. Free the
 * text. */
char *cltape_suite_shortfall(const struct cltape_suite_totals *totals);

/* Returns a text such as "12 pass (2 in part), 1 fail". Free it. */
char *cltape_suite_describe_counts(const struct cltape_suite_totals *totals);
