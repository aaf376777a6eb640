/* Finds where in a list of targets a difference from the first sets in. */
#pragma once

#include "analysis/faults/search.h"

struct cltape_bisection {
    struct cltape_divergence *finding; /* for the bounds, the earlier as the good one; or NULL */
    unsigned repeats;                  /* how often a target had to pass to be believed */
    bool is_flaky;
    bool all_fail;               /* and alike, so that there is no change */
    struct cltape_remarks notes; /* of the replay that the search's reason quotes */
};

/* False if the session fails; the bounds then hold what is known. Free the finding with g_free. */
bool cltape_bisect(struct cltape_search *search, struct cltape_bisection *bisection);
