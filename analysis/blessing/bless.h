/* Blessing writes a trace again with one target's results in the place of the recorded ones.
 *
 * A user's trace may hold the very output that is wrong, and a cut has outputs that no run ever
 * gave. So the trace is replayed on a target that is trusted, and what happens there is written
 * down (transcription.h). The trace is then copied record by record, with those outputs, result
 * codes and build statuses. A REFERENCE record names the device that they come from, so that later
 * replays are compared with that device.
 *
 * A regression test gets more (regression_test.h): which bytes the target leaves unwritten, the
 * last contents of objects that the program never read, and the build options and rules that it
 * needs . */
#pragma once

#include "replayer/run/observation.h"

#define CLTAPE_TARGET_VARIES \
    "the target does not give the same results twice, which --tolerance may allow"

/* What the blessing of a test is told, and what it finds out. */
struct cltape_test_blessing {
    GHashTable *varying; /* the ids of unread objects to leave out, to which it adds */
    bool uses_uninitialised_memory;
};

/* Writes the blessed trace to `path`, which may be the trace itself. If the replay does not get to
 * its end, nothing is written and `*reason` says why. Free it. `test` is NULL for a cut. In a test,
 * no call may newly fail, and one that never returned must succeed. */
bool cltape_bless(struct cltape_replay_setup setup, struct cltape_test_blessing *test,
                  const char *path, char **reason, struct cltape_error *error);
