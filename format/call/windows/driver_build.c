#include "format/call/driver_build.h"

#include "format/call/info.h"

/* Traces replay only on Linux, so it is enough that no driver there has this fingerprint. */
uint64_t cltape_driver_fingerprint(cl_platform_id platform)
{
    (void)platform;
    return 1;
}

struct cltape_value cltape_info_add_build(struct cltape_arena *arena,
                                          const struct cltape_value *info, uint64_t fingerprint)
{
    return cltape_info_add(arena, info, CLTAPE_PLATFORM_FINGERPRINT,
                           cltape_bytes(&fingerprint, sizeof fingerprint));
}
