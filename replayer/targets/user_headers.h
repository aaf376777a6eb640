/* The headers that a build can reach through what the user has given, and that the trace does not
 * hold. Neither a cached kernel nor an earlier result may outlive a change to one of them. */
#pragma once

#include "replayer/targets/target.h"

#include <stdint.h>

/* Returns a hash of the files that these options, the user's rules and the target's settings name
 * for the compiler, and of those that they include. Each argument may be NULL. It is 0 if there are
 * none, and never the same twice if there are too many to read. */
uint64_t cltape_user_headers_hash(const char *build_options, const GPtrArray *rules,
                                  const struct cltape_target *target);
