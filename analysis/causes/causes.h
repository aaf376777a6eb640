/* Why a call failed, as far as the recorded state shows it. */
#pragma once

#include "model/state/state.h"

enum cltape_failure_kind {
    CLTAPE_FAILED,
    CLTAPE_FAILED_LATER, /* a build, after its call had returned success */
    CLTAPE_NEVER_RETURNED,
    CLTAPE_PROBE,
    CLTAPE_WRONG_DATA, /* this and the next come only from replays */
    CLTAPE_UNSUPPORTED,
    CLTAPE_FAILURE_KIND_COUNT
};

/* The kinds as the index and JSON spell them. */
extern const char *const cltape_failure_kinds[CLTAPE_FAILURE_KIND_COUNT];

/* Appends why a call failed or never returned. The state must be that of its LEAVE, with all the
 * trackers of the index. The cause may have several lines, and the trace's texts in it are not
 * escaped. */
void cltape_put_cause(GString *out, const struct cltape_state *state,
                      const struct cltape_call *call);

/* Appends the compiler's first errors, each with its source line. */
void cltape_put_build_cause(GString *out, const struct cltape_build *build);
