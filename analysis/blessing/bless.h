/* Writes a trace again with one device's results in the place of the recorded ones. */
#pragma once

#include "replayer/run/observation.h"

#define CLTAPE_TARGET_VARIES \
    "the target does not give the same results twice, which --tolerance may allow"

/* If the replay does not get to its end, nothing is written and `*obstacle` says why. Free it. */
bool cltape_bless(struct cltape_replay_setup setup, const char *path, char **obstacle,
                  struct cltape_error *error);

/* What the blessing of a test is told, and what it finds out. */
struct cltape_test_blessing {
    GHashTable *varying; /* the ids of unread objects to leave out, to which it adds */
    bool computes_with_fresh_memory;
    char *obstacle; /* free it */
};

/* The same, but a call that newly fails is an obstacle, and one that never returned must succeed.
 * The trace also gets what transcription.h finds out for a test. */
bool cltape_bless_as_test(struct cltape_replay_setup setup, const char *path,
                          struct cltape_test_blessing *test, struct cltape_error *error);
