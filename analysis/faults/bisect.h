/* Finds the first target in a list that behaves unlike the first of all.
 *
 * `diff` on the two ends gives the divergence that is sought. If the ends agree, the first target
 * is compared with each of the others, which finds a fault that came and went. The list is then
 * halved (search.h). Each target is asked only which end it is like at that one command, so another
 * fault does not mislead the search, and a fix is found as well as a regression. A target that is
 * like neither end is skipped. At last both sides of the boundary are confirmed. If that shows the
 * fault to be flaky, its rate is measured and the search is made again, with enough repeats that a
 * bad target hardly ever passes. */
#pragma once

#include "analysis/faults/search.h"

struct cltape_bisection {
    struct cltape_divergence
        *finding;     /* between the bounds, the earlier as the good one; or NULL */
    unsigned repeats; /* how often a target had to pass to be believed */
    bool is_flaky;
    bool all_fail;               /* all targets fail alike, so there is no change */
    struct cltape_remarks notes; /* of the replay that the search's reason quotes */
};

/* Returns false if the session fails; the bounds then hold what is known so far. Free the finding
 * with g_free. */
bool cltape_bisect(struct cltape_target_search *search, struct cltape_bisection *bisection);
