/* The memory that commands reach, and what they do to the record of who wrote each byte. That
 * happens when they are enqueued; for those in a command buffer, each time that it is. */
#pragma once

#include "replayer/engine/operations/uses.h"

/* Notes that bytes are copied, as by a map or an unmap. */
void cltape_effects_copy(struct cltape_engine *engine, const struct cltape_invocation *invocation,
                         const struct cltape_place *to, const struct cltape_place *from);

/* Notes a launch. `kernel` is an interned name, and `uses` is an array of cltape_use. */
void cltape_effects_launch(struct cltape_engine *engine, struct cltape_invocation *invocation,
                           const char *kernel, const GArray *uses);

/* Gives the bytes of `mem` that a call covers, or untracked ones if `mem` is NULL or lacks them.
 * `other` is a copy's other object, or NULL. */
struct cltape_place cltape_mem_place(const struct cltape_call *call, enum cltape_side side,
                                     const struct cltape_object *mem,
                                     const struct cltape_object *other);

struct cltape_reached {
    struct cltape_memory_ref ref;
    bool is_written;
};

/* Lists each mem object and allocation once, as an array of cltape_reached. Unref it. */
GArray *cltape_reached_by(struct cltape_engine *engine, const struct cltape_call *call);

/* Makes the call the `last_write` of each storage that it may write. Only deep traces need that. */
void cltape_reached_note_writes(struct cltape_engine *engine, const struct cltape_call *call);
