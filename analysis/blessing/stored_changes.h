/* Stores in a blessed trace the build options and the user's rules that it was blessed with, so
 * that it needs neither to give the same results.
 *
 * Changes to build options and sources are made in the calls themselves, where every command sees
 * them. A rule's other actions are kept as its text. A NOTE at the trace's start tells of each. */
#pragma once

#include "replayer/run/observation.h"

/* Whether a replay's options may hold anything to store. */
bool cltape_has_amendments(const struct cltape_replay_options *options);

/* Rewrites the trace at `path`, which was made from the setup's, and adds a sentence for each
 * change to `changes`. If one cannot be stored, the file stays as it is and `*obstacle` says why.
 * Free it. */
bool cltape_amend(struct cltape_replay_setup setup, const char *path, GPtrArray *changes,
                  char **obstacle, struct cltape_error *error);
