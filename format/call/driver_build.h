/* What a platform's info says about the driver beyond its own answers. Two builds of a driver may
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

/* Tells builds of a platform's driver apart, within a few milliseconds and without writing
 * anything, so a recorded program can afford it. It covers the driver's library, its compiler's
 * libraries, its plug-ins and its data, but no general-purpose library, of which a program may
 * bring its own. Of a large file it takes only the size, the time and both ends.
 * It is 0 if the platform, whose first word must be readable, leads to no library. */
uint64_t cltape_driver_fingerprint(cl_platform_id platform);

/* A copy of a platform's info with the fingerprint and this process's stack limit, where known. */
struct cltape_value cltape_info_add_build(struct cltape_arena *arena,
                                          const struct cltape_value *info, uint64_t fingerprint);
