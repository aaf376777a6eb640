/* Every choice comes from here, and none depends on timing: a seed names one call sequence. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void random_seed(uint64_t seed);
size_t random_below(size_t limit);
/* Returns a number from `low` to `high`, including both. */
size_t random_between(size_t low, size_t high);
bool random_one_in(size_t odds);
void random_fill(uint8_t *bytes, size_t size);
