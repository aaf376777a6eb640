/* Writes some of a trace's calls as a trace of its own. What is left is still free of races: where
 * a call that ordered others is gone, a clFinish takes its place. Its outputs are stale until it is
 * blessed. */
#pragma once

#include "model/graph/graph.h"

struct cltape_cut {
    const bool *calls; /* a complete selection */
    uint64_t culprit;
    cl_int status;      /* that it gets if it never returned */
    uint64_t read_back; /* a call that shows what the culprit did, or 0 */

    GHashTable *snapshot; /* objects' contents just before the culprit, as GBytes; or NULL */
    const GArray
        *read_objects; /* objects to read after it, or NULL. If it is empty, it is only awaited */
    uint64_t blanked;  /* a call whose input becomes zeroes, or 0 */
};

struct cltape_cut_result {
    uint64_t calls;
    uint64_t culprit, read_back; /* their new numbers */
    bool is_legal; /* if not, it would need a clFinish while a user event is not set */
};

bool cltape_cut_write(const struct cltape_graph *graph, const struct cltape_cut *cut,
                      const char *path, struct cltape_cut_result *result,
                      struct cltape_error *error);
