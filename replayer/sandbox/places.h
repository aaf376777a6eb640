/* Which files a confined worker may reach. */
#pragma once

#include "replayer/sandbox/sandbox.h"

/* Gives the places for cltape_landlock_restrict, after pointing the drivers' temporary files and
 * caches into them. */
GHashTable *cltape_places_arrange(const struct cltape_confinement *confinement);
