/* Buffers and images, and the storage that each one has or shares with another. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_mems_declare(struct cltape_engine *engine, const struct cltape_memory *memory);
void cltape_mems_created(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Gives the bytes of `mem` that a call covers, or untracked ones if `mem` is NULL or lacks them.
 * `other` is a copy's other object, or NULL. */
struct cltape_place cltape_mem_place(const struct cltape_call *call, enum cltape_side side,
                                     const struct cltape_object *mem,
                                     const struct cltape_object *other);
