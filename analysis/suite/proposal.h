/* The narrowest expectation that all the replays of one case meet, for an update to write. */
#pragma once

#include "analysis/suite/expectations.h"

typedef struct cltape_proposal {
    GPtrArray *replays; /* the case, and those of its repeats that gave a verdict */
    bool is_flaky;
    const char *expect;  /* as the file spells it */
    const char *message; /* of the first replay that has one */
    GString *symptoms;
} cltape_proposal;

/* The case must outlive it. */
struct cltape_proposal *cltape_proposal_create(const struct cltape_case *item);
void cltape_proposal_destroy(struct cltape_proposal *proposal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_proposal, cltape_proposal_destroy)

/* False if that expectation says as much already. */
bool cltape_proposal_is_needed(const struct cltape_proposal *proposal,
                               const struct cltape_expectation *expectation);
