/* Flipping bits in device memory, in queue order and without waiting. */
#pragma once

#include "arguments.h"
#include "commands.h"

/* Adds to `chain` what XORs the byte at `offset` with `mask`. An image counts as packed rows.
 * Returns false, and adds nothing, if the memory has no such byte. */
bool flip_enqueue(struct chain *chain, const struct argument *target, size_t offset, uint8_t mask);
