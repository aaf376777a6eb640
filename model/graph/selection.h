/* Chooses the calls for a cut. A selection has a flag for each call number; free it with g_free. */
#pragma once

#include "model/graph/graph.h"

/* Returns a new selection of the calls from 1 to `last`. */
bool *cltape_selection_through(const struct cltape_graph *graph, uint64_t last);

/* Adds all that the selected calls need. */
void cltape_selection_complete(const struct cltape_graph *graph, bool *calls);

/* Takes out the calls that need one that is not selected. */
void cltape_selection_prune(const struct cltape_graph *graph, bool *calls);

/* Adds a call, and the earlier commands whose results can reach it. */
void cltape_selection_slice(const struct cltape_graph *graph, bool *calls, uint64_t call);

/* Adds the calls up to `last` that allocate: any memory may hold pointers to theirs. */
void cltape_selection_add_allocations(const struct cltape_graph *graph, bool *calls, uint64_t last);
