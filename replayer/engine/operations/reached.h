/* The memory that a command can read or change. */
#pragma once

#include "replayer/engine/core/invocation.h"
#include "replayer/engine/operations/memory_refs.h"

struct cltape_reached {
    struct cltape_memory_ref ref;
    bool is_written;
};

/* Each once, as an array of cltape_reached. Unref it. */
GArray *cltape_reached_by(struct cltape_engine *engine, const struct cltape_call *call);

/* For a call that has put a command into a command buffer. */
void cltape_reached_keep(struct cltape_engine *engine, const struct cltape_call *call,
                         struct cltape_object *buffer);
