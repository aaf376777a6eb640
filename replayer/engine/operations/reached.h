/* The memory that a command can read or change. */
#pragma once

#include "replayer/engine/core/invocation.h"
#include "replayer/engine/operations/memory_refs.h"

struct cltape_reached {
    struct cltape_memory_ref ref;
    bool is_written;
};

/* Lists each mem object and allocation once, as an array of cltape_reached. Unref it. */
GArray *cltape_reached_by(struct cltape_engine *engine, const struct cltape_call *call);

/* Adds to what a command buffer reaches, after a call that has put a command into it. */
void cltape_reached_keep(struct cltape_engine *engine, const struct cltape_call *call,
                         struct cltape_object *buffer);
