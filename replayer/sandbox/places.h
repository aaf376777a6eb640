/* Which files a confined worker may reach. */
#pragma once

#include "replayer/sandbox/sandbox.h"

/* Gives the places for cltape_landlock_restrict. `cache` is the folder for compiled kernels. */
GHashTable *cltape_places_list(const struct cltape_confinement *confinement, const char *cache);
