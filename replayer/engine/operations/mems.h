/* Buffers and images, and whose bytes each one has. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_mems_declare(struct cltape_engine *engine, const struct cltape_memory *memory);
void cltape_mems_created(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* The bytes of `mem` that a call covers; untracked ones if `mem` is NULL or lacks them. `other` is
 * a copy's other object, or NULL. */
struct cltape_place cltape_mem_place(const struct cltape_call *call, enum cltape_side side,
                                     const struct cltape_object *mem,
                                     const struct cltape_object *other);
