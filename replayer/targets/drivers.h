/* Finding driver libraries on disk, without loading any. Both functions append to an array of
 * struct cltape_driver. A place that leads nowhere gives a driver with a `problem`. */
#pragma once

#include "replayer/targets/target.h"

/* Those that the loader would load in this environment. */
void cltape_drivers_add_installed(GPtrArray *drivers, char **environment);

/* Those at `place`: an .icd file, a folder of them, a library or an install prefix. */
void cltape_drivers_add_named(GPtrArray *drivers, const char *place, char **environment);

void cltape_driver_destroy(void *driver);

/* The sorted paths under `folder`, which is taken literally, that match a pattern with braces. */
GPtrArray *cltape_list_matches(const char *folder, const char *pattern);
