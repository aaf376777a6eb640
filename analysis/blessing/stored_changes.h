/* Stores in a blessed trace the build options and the user's rules that it was blessed with, so
 * that it needs neither to give the same results.
 *
 * Changes to build options and sources are made in the calls themselves, where every command sees
 * them. A rule's other actions are kept as its text. A NOTE at the trace's start tells of each. */
#pragma once

#include "replayer/run/observation.h"

/* Tells whether a replay's options may hold anything to store. */
bool cltape_has_changes_to_store(const struct cltape_replay_options *options);

/* Rewrites the trace at `path`, which was made from the setup's, and adds a sentence for each
 * change to `changes`. If one cannot be stored, the file stays as it is and `*reason` says why.
 * Free it. */
bool cltape_store_changes(struct cltape_replay_setup setup, const char *path, GPtrArray *changes,
                          char **reason, struct cltape_error *error);
