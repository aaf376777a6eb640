/* Writes some of a trace's calls as a trace of its own: a *cut*.
 *
 * A cut is made around one call, its *subject*, such as a launch that fails. The graph says which
 * calls the subject needs. The commands that filled its memory can be replaced by a snapshot, which
 * becomes each object's first contents or a write just before the subject. Reads can be added after
 * it, to show its results.
 *
 * What is left stays free of races: where a call that may have ordered others is gone, a clFinish
 * takes its place. The outputs of a cut are stale until it is blessed. */
#pragma once

#include "model/graph/graph.h"

struct cltape_cut {
    const bool *calls; /* a flag for each call; it has all that those calls need */
    uint64_t subject;
    cl_int status;      /* that the subject gets if it never returned */
    uint64_t read_back; /* a call that shows what the subject did, or 0 */

    GHashTable *snapshot;       /* an id to its GBytes just before the subject; or NULL */
    const GArray *read_objects; /* ids to read after it; empty to only wait for it; or NULL */
    uint64_t zeroed;            /* a call whose input becomes zeroes, or 0 */
};

struct cltape_cut_result {
    uint64_t calls;
    uint64_t subject, read_back; /* their new numbers */
    bool is_legal;               /* false if it needs a clFinish while a user event is not set */
};

bool cltape_cut_write(const struct cltape_graph *graph, const struct cltape_cut *cut,
                      const char *path, struct cltape_cut_result *result,
                      struct cltape_error *error);
