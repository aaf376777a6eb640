/* Which side of a known difference a further target is on. */
#pragma once

#include "analysis/faults/diff.h"

enum cltape_target_class {
    CLTAPE_LIKE_GOOD,
    CLTAPE_LIKE_BAD,
    CLTAPE_LIKE_NEITHER, /* it cannot get there, or fails in a third way */
    CLTAPE_NOT_JUDGED,   /* the session has failed */
};

/* `sought` is the difference between `ends`. For NEITHER, `*reason` gets a sentence. Free it. */
enum cltape_target_class cltape_classify_target(struct cltape_session *session,
                                                struct cltape_opened_target *opened,
                                                struct cltape_pair ends,
                                                const struct cltape_divergence *sought,
                                                char **reason);
