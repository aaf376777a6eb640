/* Writes a small trace again, with one change to its culprit. The outputs are then stale until the
 * trace is blessed. */
#pragma once

#include "analysis/minimizing/culprit.h"
#include "analysis/traces/cut.h"

/* What is zeroed stays as it is. */
struct cltape_edit {
    GBytes *code;

    /* With these, the program is made from the code alone and built once, however it came about. */
    const char *options;

    unsigned dropped_parameter; /* from 1; the code no longer has it */
    const uint64_t *global_size, *local_size;

    /* A buffer with a smaller size, or a 2D image with a smaller extent. It keeps its first bytes
     * or its top left corner. */
    const struct cltape_memory *cropped;
};

/* `*numbers` has the subject and its read-back as in the graph's trace, and gets the new ones. It
 * is not legal if the cropped object is transferred in parts. */
bool cltape_edit_write(const struct cltape_graph *graph, const struct cltape_culprit *culprit,
                       const struct cltape_edit *edit, const char *path,
                       struct cltape_cut_result *numbers, struct cltape_error *error);
