/* XXH3-128, with the vector units that this processor has. It needs no library at run time, since
 * a recorded program may bring an older xxHash of its own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cltape_hash {
    uint64_t low, high;
};

struct cltape_hash cltape_hash(const void *bytes, size_t size);

/* The implementation for AVX2. Call cltape_hash instead, which checks the processor. */
struct cltape_hash cltape_hash_avx2(const void *bytes, size_t size);

static inline bool cltape_hash_equals(struct cltape_hash a, struct cltape_hash b)
{
    return a.low == b.low && a.high == b.high;
}
