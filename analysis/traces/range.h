/* Finds where a range of calls can be cut out of a trace.
 *
 * A range cannot begin or end just anywhere. It grows until no call is open in another thread, no
 * command waits for a user event, and no write takes its bytes from a read that is left out. */
#pragma once

#include "model/prescan/prescan.h"

struct cltape_range_bounds {
    uint64_t first, last; /* calls */
    uint64_t begin, end;  /* the positions of its first record and of its last */
};

/* Set the calls first; the last may lie beyond the trace's end. Returns false if the trace cannot
 * be read. */
bool cltape_range_bounds_find(const struct cltape_prescan *prescan,
                              struct cltape_range_bounds *range, struct cltape_error *error);
