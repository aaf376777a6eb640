/* Facts that cltape adds to a platform's info, to identify the driver. Two builds of a driver may
 * report the same names and versions, and one build may act differently under other settings. */
#pragma once

#include "format/call/value.h"

/* Parameters of cltape's own, far from those that Khronos assigns. */
enum {
    CLTAPE_PLATFORM_FINGERPRINT = 0x7c170000, /* 8 bytes: see cltape_driver_fingerprint */
    CLTAPE_PLATFORM_STACK_LIMIT,              /* 8 bytes: in bytes, or CLTAPE_NO_STACK_LIMIT */
    CLTAPE_PLATFORM_SETTINGS, /* NAME=VALUE texts, each with its NUL; not in a PLATFORM record */
};

#define CLTAPE_NO_STACK_LIMIT UINT64_MAX

/* Returns a hash that tells builds of a platform's driver apart, or 0 if the platform leads to no
 * library. The platform's first word must be readable.
 *
 * It covers the driver's library, compiler, plug-ins and data, but no general-purpose library, of
 * which a program may bring its own. Of a large file it takes only the size, the time and both
 * ends. So it needs a few milliseconds and writes nothing, which a recorded program can afford. */
uint64_t cltape_driver_fingerprint(cl_platform_id platform);

/* Returns a copy of a platform's info with the fingerprint and this process's stack limit added,
 * where they are known. */
struct cltape_value cltape_info_add_build(struct cltape_arena *arena,
                                          const struct cltape_value *info, uint64_t fingerprint);
