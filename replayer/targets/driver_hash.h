/* Hashes of whole files, which are remembered so that only a changed file is read again. */
#pragma once

#include "format/call/value.h"
#include "replayer/targets/target.h"

/* Changes with the contents of any part of a driver: the `libraries` that were loaded with it, its
 * plug-ins, data and helper programs. Paths and times do not count, so it is the same on two
 * machines with the same packages. */
uint64_t cltape_driver_hash(const char *library, const struct cltape_value *libraries,
                            const struct cltape_target *target);

/* The same for a trace, in a way that nobody can make another trace match. */
uint64_t cltape_trace_hash(const char *trace);

/* Where the hashes are remembered, for cltape_cache_folder. */
#define CLTAPE_HASHES_FOLDER "hashes"
