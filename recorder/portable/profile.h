/* A profile is the most that --portable lets a program see of any device: what common drivers all
 * have, or what the devices of one target have. It holds no pointer, so it can be copied into
 * another process. */
#pragma once

#include "format/call/info.h"

/* How a number that a device answers is combined with the profile's. */
enum cltape_limit_kind {
    CLTAPE_LIMIT_MAXIMUM,   /* the smaller one is shown */
    CLTAPE_LIMIT_ALIGNMENT, /* the larger one */
    CLTAPE_LIMIT_BITS,      /* the bits that both have */
};

struct cltape_limit {
    cl_device_info query;
    enum cltape_limit_kind kind;
    uint64_t common; /* what common drivers all have */
    size_t index;    /* in an answer that is an array of size_t */
};

enum {
    CLTAPE_LIMIT_COUNT = 31
};

extern const struct cltape_limit cltape_limits[CLTAPE_LIMIT_COUNT];

struct cltape_portable_profile {
    uint64_t limits[CLTAPE_LIMIT_COUNT]; /* one for each of cltape_limits */
    cl_version version, language;        /* of OpenCL, and the one that OpenCL C's text states */
    uint64_t languages;                  /* see cltape_language_bit */
    char names[8192];                    /* extensions, features and ILs, each between spaces */
    bool is_common;
    char title[256]; /* "common drivers", or the target's devices */

    /* It is added to the driver's version, under which programs cache their binaries. */
    uint32_t cache_tag;
};

/* Makes the profile of what all these device infos have. With none, it is that of common drivers.
 */
void cltape_profile_init(struct cltape_portable_profile *profile,
                         const struct cltape_value *devices, size_t count);

/* Whether the profile has the extension, the OpenCL C feature or the IL of this name. */
bool cltape_profile_has(const struct cltape_portable_profile *profile, const char *name,
                        size_t length);

uint64_t cltape_limit_combine(const struct cltape_limit *limit, uint64_t first, uint64_t second);

/* Returns the newest version of OpenCL or OpenCL C whose requirements both versions meet. */
cl_version cltape_version_in_common(cl_version first, cl_version second);

/* Returns the bit for a version of OpenCL C in a set of them. */
static inline uint64_t cltape_language_bit(cl_version version)
{
    return UINT64_C(1) << (CL_VERSION_MAJOR(version) % 8 * 8 + CL_VERSION_MINOR(version) % 8);
}
