/* The sandbox's rules for files: which ones a worker may reach, enforced with Landlock. */
#pragma once

#include "replayer/sandbox/sandbox.h"

bool cltape_landlock_is_usable(void);

/* Restricts this process for good. `cache` is its folder for compiled kernels. A failure sets
 * errno. */
bool cltape_file_rules_enforce(const struct cltape_confinement *confinement, const char *cache);
