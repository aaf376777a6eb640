/* How one call went in an observed replay, data aside. The verdict is MATCH for "as recorded", and
 * UNSUPPORTED if the replay did not get through the call for another reason than its own death. */
#pragma once

#include "analysis/session.h"

struct cltape_outcome cltape_call_outcome_at(const struct cltape_run *run, uint64_t call);

/* The result code that the call gave. */
cl_int cltape_call_outcome_status(const struct cltape_run *run, uint64_t call);

/* The call in which the replay ended early, or UINT64_MAX. */
uint64_t cltape_call_outcome_end(const struct cltape_run *run);

bool cltape_call_outcome_agrees(const struct cltape_outcome *first,
                                const struct cltape_outcome *second);

/* The first call that both replays got to, and that went differently; or UINT64_MAX. */
uint64_t cltape_call_outcome_first_split(const struct cltape_run *first,
                                         const struct cltape_run *second);

/* Puts the two sides of a split into one difference. */
struct cltape_difference cltape_call_outcome_contrast(const struct cltape_session *session,
                                                      const struct cltape_outcome *good,
                                                      const struct cltape_outcome *bad);
