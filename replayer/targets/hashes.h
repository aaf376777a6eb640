/* Hashes of the files that a replay depends on. Those of large files are remembered, so that only a
 * changed file is read again. */
#pragma once

#include "format/call/value.h"
#include "replayer/targets/target.h"

#include <stdint.h>

/* Returns a hash that changes with the contents of any part of a driver: the `libraries` that were
 * loaded with it, its plug-ins, data and helper programs. Paths and times do not count, so it is
 * the same on two machines with the same packages. */
uint64_t cltape_driver_hash(const char *library, const struct cltape_value *libraries,
                            const struct cltape_target *target);

/* Returns such a hash of the libraries that are in the list `after`, and not in `before`. */
uint64_t cltape_added_libraries_hash(const struct cltape_value *before,
                                     const struct cltape_value *after);

/* Returns a hash of a trace that nobody can make another trace match, or 0 if it cannot be read. */
uint64_t cltape_trace_hash(const char *trace);

/* The hashes are remembered in the cltape_cache_folder of this name. */
#define CLTAPE_HASHES_FOLDER "hashes"

/* Returns a hash of the files that these options, the user's rules and the target's settings name
 * for the compiler, and of those that they include. Each argument may be NULL. It is 0 if there are
 * none, and never the same twice if there are too many to read. The trace does not hold these
 * headers, and no cached kernel or earlier result may outlive a change to one. */
uint64_t cltape_user_headers_hash(const char *build_options, const GPtrArray *rules,
                                  const struct cltape_target *target);
