#include "format/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* AVX-512 is not used: with AVX2 memory is already the limit, and AVX-512 lowers some processors'
 * clocks. */
struct cltape_hash cltape_hash(const void *bytes, size_t size)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return cltape_hash_avx2(bytes, size);
#endif
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct cltape_hash){hash.low64, hash.high64};
}
