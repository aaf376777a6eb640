#include "tests/generator/random.h"

static uint64_t state;

/* SplitMix64 */
static uint64_t next(void)
{
    uint64_t word = state += 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

void random_seed(uint64_t seed)
{
    state = seed;
}

size_t random_below(size_t limit)
{
    return limit ? (size_t)(next() % limit) : 0;
}

size_t random_between(size_t low, size_t high)
{
    return low + random_below(high - low + 1);
}

bool random_one_in(size_t odds)
{
    return random_below(odds) == 0;
}

void random_fill(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)next();
}
