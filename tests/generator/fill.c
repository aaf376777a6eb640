#include "tests/generator/fill.h"

#include "tests/generator/random.h"

struct fill fill_plan(uint8_t *model, size_t size)
{
    struct fill fill = {.pattern_size = (size_t)1 << random_between(0, MAX_PATTERN_LOG2)};
    size_t places = size / fill.pattern_size;
    size_t first = random_below(places);
    fill.offset = first * fill.pattern_size;
    fill.size = random_between(1, places - first) * fill.pattern_size;
    random_fill(fill.pattern, fill.pattern_size);
    for (size_t i = 0; i < fill.size; i++)
        model[fill.offset + i] = fill.pattern[i % fill.pattern_size];
    return fill;
}
