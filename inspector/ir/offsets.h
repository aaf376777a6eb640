/* Finds where in its object a pointer may point, as far as it takes to tell the members of a
 * structure or the lanes of a vector apart. */
#pragma once

#include "inspector/ir/values.h"

/* The numbers `first + i * stride + j * step`, for any integer i, and 0 <= j * step <= span. So the
 * stride comes from an index into a buffer, and the step from one into an array of known length. */
struct cltape_ir_offset {
    int64_t first, stride, step, span;
};

/* Takes all the instructions of a kernel and of what it calls, and returns a table for the function
 * below. Unref it. */
GHashTable *cltape_ir_find_offsets(LLVMValueRef kernel, const GPtrArray *instructions);

/* Returns the offsets that a pointer may have, or the values that an integer may. */
struct cltape_ir_offset cltape_ir_offset_of(GHashTable *offsets, LLVMValueRef value);

/* Returns `base + index * scale`. */
struct cltape_ir_offset cltape_ir_offset_add(struct cltape_ir_offset base,
                                             struct cltape_ir_offset index, int64_t scale);

/* Returns the offsets with any multiple of `stride` added. */
struct cltape_ir_offset cltape_ir_offset_repeat(struct cltape_ir_offset offset, int64_t stride);

/* Uses the promise that the offsets are multiples of `alignment`, where that says more. */
struct cltape_ir_offset cltape_ir_offset_align(struct cltape_ir_offset offset, int64_t alignment);

/* Says whether so many bytes at each of the offsets may have one in common. */
bool cltape_ir_may_overlap(struct cltape_ir_offset first, int64_t first_size,
                           struct cltape_ir_offset second, int64_t second_size);

int64_t cltape_ir_gcd(int64_t first, int64_t second);

/* The result is never negative. */
static inline int64_t cltape_ir_modulo(int64_t number, int64_t divisor)
{
    return (number % divisor + divisor) % divisor;
}
