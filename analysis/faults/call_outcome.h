/* The outcome of a call is how it went in an observed replay, apart from its data: its result code,
 * the status of its build, a crash or a hang. Its
 * verdict is MATCH if the call went as recorded, and UNSUPPORTED if the replay did not get through
 * the call, unless it died there. */
#pragma once

#include "analysis/session.h"

struct cltape_outcome cltape_call_outcome_at(const struct cltape_run *run, uint64_t call);

/* Returns the result code that the call gave. */
cl_int cltape_call_outcome_status(const struct cltape_run *run, uint64_t call);

/* Returns the call in which the replay ended early, or UINT64_MAX. */
uint64_t cltape_call_outcome_end(const struct cltape_run *run);

bool cltape_call_outcome_agrees(const struct cltape_outcome *first,
                                const struct cltape_outcome *second);

/* Returns the first call that both replays got to and that went differently, or UINT64_MAX. */
uint64_t cltape_call_outcome_first_differing(const struct cltape_run *first,
                                             const struct cltape_run *second);

/* Describes the two outcomes of such a call as one difference. */
struct cltape_difference cltape_call_outcome_difference(const struct cltape_session *session,
                                                        const struct cltape_outcome *good,
                                                        const struct cltape_outcome *bad);
