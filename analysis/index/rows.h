/* What goes into each table of the index. */
#pragma once

#include "analysis/index/inserter.h"
#include "model/state/walk.h"

enum {
    CLTAPE_ROWS_TRACKERS = CLTAPE_TRACK_ALL & ~CLTAPE_TRACK_RELEASED_MEMORY
};

/* Walks to the end of the trace and inserts all its rows. It stops early if the walk or the
 * inserter fails, which the caller must check. */
void cltape_rows_insert(struct cltape_inserter *inserter, struct cltape_walk *walk,
                        struct cltape_error *error);
