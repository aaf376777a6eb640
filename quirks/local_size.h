/* Makes a launch's work-groups smaller, such that they still divide its range. */
#pragma once

#include "quirks/request.h"

/* Returns the largest divisor of `whole` that is below `size`, or 1. */
size_t cltape_divisor_below(size_t whole, size_t size);

/* Shrinks the largest dimension of `local` until a group has at most so many work-items. Returns
 * false if it had no more. */
bool cltape_local_size_fit(size_t *local, const size_t *global, size_t count, uint64_t most_items);

/* Does so to a launch, which gets a local size if it had none. Returns false if nothing changes. */
bool cltape_request_limit_local_size(struct cltape_request *request, uint64_t most_items);
