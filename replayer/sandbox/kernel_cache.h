/* Where a replay's drivers keep compiled kernels.
 *
 * Drivers look kernels up by source and by their own version, and run what they find. So a shared
 * cache would hide a change in the compiler, and let one trace plant code for another trace or for
 * the user's own programs. A replay therefore gets a folder that belongs to one build of the
 * driver, its settings and one trace, and may write to no other. A worker holds a shared lock on
 * its folder, which keeps that from being removed. CLTAPE_SHARE_CACHE gives up some of this, or
 * all. */
#pragma once

#include "replayer/sandbox/sandbox.h"

/* Returns the absolute path of the confinement's folder, which may not exist yet. Self-tests, which
 * have no trace, get one of their own. It is NULL if a trace cannot be read. Free it. */
char *cltape_kernel_cache_folder(const struct cltape_confinement *confinement);

/* Makes the folder, and locks it for as long as this worker lives. Returns false if it cannot be
 * written. */
bool cltape_kernel_cache_lock(const char *folder);

/* Tells a worker whether any driver has ever put something into its folder. */
bool cltape_kernel_cache_is_in_use(void);

/* Keeps the folders within bounds, as cache_folder.h describes. */
void cltape_kernel_cache_prune(const struct cltape_target *target);

/* The parent calls this after the driver has failed. If there is no room for compiled kernels or
 * temporary files, it says so in a sentence, and removes the folder, whose files may be cut short.
 * Otherwise it gives NULL. Free it. */
char *cltape_kernel_cache_explain_failure(const struct cltape_confinement *confinement);
