/* Files that people take for a trace. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CLTAPE_LOOKALIKE_SAMPLE = 512
};

/* From a file's first bytes: what it is instead, and what to do about that. */
const char *cltape_lookalike_advice(const uint8_t *start, size_t size);
