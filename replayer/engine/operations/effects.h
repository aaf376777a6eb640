/* What commands do to the record of who wrote each byte. That happens when they are enqueued; for
 * those in a command buffer, each time that it is. */
#pragma once

#include "replayer/engine/core/invocation.h"
#include "replayer/engine/operations/memory_refs.h"

/* Memory that a launch can reach. */
struct cltape_use {
    struct cltape_memory_ref ref;
    const struct cltape_writer *writer; /* NULL if it only reads */
};

/* Notes a read, a write, a copy or a fill that the driver has taken. */
void cltape_effects_accepted(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Notes that bytes are copied, as by a map or an unmap. `queue` may be NULL. */
void cltape_effects_copy(struct cltape_engine *engine, const struct cltape_place *to,
                         const struct cltape_place *from, const struct cltape_object *queue);

/* Notes a launch. `kernel` is an interned name, and `uses` is an array of cltape_use. */
void cltape_effects_launch(struct cltape_engine *engine, struct cltape_invocation *invocation,
                           const char *kernel, const GArray *uses);

void cltape_effects_command_buffer_run(struct cltape_engine *engine,
                                       struct cltape_invocation *invocation);
