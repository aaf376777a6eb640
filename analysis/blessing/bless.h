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
 * needs (stored_changes.h). */
#pragma once

#include "replayer/run/observation.h"

#define CLTAPE_TARGET_VARIES \
    "the target does not give the same results twice, which --tolerance may allow"

/* Writes the blessed trace to `path`, which may be the trace itself. If the replay does not get to
 * its end, nothing is written and `*reason` says why. Free it. Returns false only if a file or a
 * process fails. */
bool cltape_bless(struct cltape_replay_setup setup, const char *path, char **reason,
                  struct cltape_error *error);

/* What the blessing of a test is told, and what it finds out. */
struct cltape_test_blessing {
    GHashTable *varying; /* the ids of unread objects to leave out, to which it adds */
    bool uses_uninitialised_memory;
    char *reason; /* free it */
};

/* Blesses a trace as a test. Nothing is written if a call newly fails, and a call that never
 * returned must now succeed. */
bool cltape_bless_as_test(struct cltape_replay_setup setup, const char *path,
                          struct cltape_test_blessing *test, struct cltape_error *error);
