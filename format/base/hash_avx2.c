/* On x86-64, this file alone is compiled with -mavx2. */
#include "format/base/hash.h"

#define XXH_PREFETCH_DIST 4096 /* the processor does not look past the end of a page by itself */
#define XXH_INLINE_ALL
#include <xxhash.h>

struct cltape_hash cltape_hash_avx2(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct cltape_hash){hash.low64, hash.high64};
}
