/* The arguments of a command that repeats a pattern. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    MAX_PATTERN_LOG2 = 7,
};

struct fill {
    uint8_t pattern[1 << MAX_PATTERN_LOG2];
    size_t pattern_size, offset, size;
};

/* Picks a random fill within `size` bytes, and applies it to the model. */
struct fill fill_plan(uint8_t *model, size_t size);
