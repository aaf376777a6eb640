/* Which side of a known difference a further target is on. */
#pragma once

#include "analysis/faults/diff.h"

enum cltape_resemblance {
    CLTAPE_LIKE_GOOD,
    CLTAPE_LIKE_BAD,
    CLTAPE_LIKE_NEITHER, /* it cannot get there, or fails in a third way */
    CLTAPE_NOT_JUDGED,   /* the hunt has failed */
};

/* `sought` is the difference between `ends`. For NEITHER, `*reason` gets a sentence. Free it. */
enum cltape_resemblance cltape_resemblance_of(struct cltape_hunt *hunt, struct cltape_venue *venue,
                                              struct cltape_pair ends,
                                              const struct cltape_divergence *sought,
                                              char **reason);
