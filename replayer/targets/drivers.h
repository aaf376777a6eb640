/* Finds driver libraries on disk, without loading any. Both functions append to an array of
 * struct cltape_driver. A place that leads nowhere gives a driver with a `problem`. */
#pragma once

#include "replayer/targets/target.h"

/* Adds the drivers that the loader would load in this environment. */
void cltape_drivers_add_installed(GPtrArray *drivers, char **environment);

/* Adds the drivers at `place`: an .icd file, a folder of them, a library or an install prefix. */
void cltape_drivers_add_named(GPtrArray *drivers, const char *place, char **environment);

void cltape_driver_destroy(void *driver);

/* Returns the sorted paths under `folder` that match a glob pattern, which may have braces. The
 * folder's name is taken literally. */
GPtrArray *cltape_list_matches(const char *folder, const char *pattern);
