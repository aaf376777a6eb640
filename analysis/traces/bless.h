/* Writes a trace again with one device's results in the place of the recorded ones. */
#pragma once

#include "replayer/observers/observation.h"

/* If the replay does not get to its end, nothing is written and `*obstacle` says why. Free it. */
bool cltape_bless(struct cltape_booking booking, const char *path, char **obstacle,
                  struct cltape_error *error);

/* The same, but a call that newly fails is an obstacle, and one that never returned must succeed.
 */
bool cltape_bless_as_test(struct cltape_booking booking, const char *path, char **obstacle,
                          struct cltape_error *error);
