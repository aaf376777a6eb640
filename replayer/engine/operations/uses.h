/* The memory that a launch uses, and the writers that it leaves there: with which types, and with
 * which freedoms to differ between right devices.
 *
 * Freedoms travel with the data. What a kernel writes has the kernel's own, and those of all the
 * memory that its facts say it is computed from. */
#pragma once

#include "replayer/engine/core/invocation.h"
#include "replayer/engine/operations/memory_refs.h"

/* Memory that a launch can reach. */
struct cltape_use {
    struct cltape_memory_ref ref;
    const struct cltape_writer *writer; /* with the kernel's own freedoms; NULL if it only reads */
    uint64_t parameter, sources,
        copied; /* sets of parameters, as model/programs/facts.h has them */

    /* The kernel may write it by its declaration, but not by its facts. Those may be of other code
     * than the recorded driver saw, so bytes that nothing wrote are compared all the same. */
    bool seems_unwritten;
};

/* A use of the variables at program scope has none. */
static inline bool cltape_use_has_memory(const struct cltape_use *use)
{
    return use->ref.mem || use->ref.allocation;
}

/* Gives what a call would reach with this kernel now, as an array of cltape_use. The next call
 * reuses it. */
const GArray *cltape_kernel_uses(struct cltape_engine *engine, const struct cltape_call *call,
                                 const struct cltape_object *kernel);

/* Notes the writes of a launch that is being enqueued, itself or in a command buffer. */
void cltape_uses_write(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                       const GArray *uses);

/* Gives the bytes that a command writes CLTAPE_FREE_UNORDERED, if it races with another. */
void cltape_uses_note_race(const struct cltape_engine *engine, const struct cltape_call *call,
                           const struct cltape_place *written, const struct cltape_object *queue);

/* Whether the driver may choose other work-groups than those behind the expected bytes. */
bool cltape_may_group_otherwise(const struct cltape_engine *engine,
                                const struct cltape_pairing *pairing);
