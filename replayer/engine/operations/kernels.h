/* Kernels: their arguments, and the memory that a launch can reach through them. */
#pragma once

#include "replayer/engine/core/invocation.h"

struct cltape_kernels *cltape_kernels_create(void);

void cltape_kernels_describe(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_kernels_created(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_kernels_set_argument(struct cltape_engine *engine,
                                 struct cltape_invocation *invocation);
void cltape_kernels_exec_info_set(struct cltape_engine *engine,
                                  struct cltape_invocation *invocation);
void cltape_kernels_launch(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_kernels_launched(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Gives what a launch would reach now, as an array of cltape_use. The next call reuses it. */
const GArray *cltape_kernel_uses(struct cltape_engine *engine, const struct cltape_object *kernel);

/* Gives a kernel's name, or else its label. The text is interned. */
const char *cltape_kernel_name(const struct cltape_object *kernel);
