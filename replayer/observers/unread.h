/* Keeps the last contents of what kernels wrote and nothing used afterwards.
 *
 * A program may look at CL_MEM_USE_HOST_PTR memory without any call, and a benchmark never looks.
 * Such an object is read just before its last release, or at the end. Its bytes are deposited as
 * CONTENTS, and the position of the record that they precede as UNREAD, both by its id. */
#pragma once

#include "replayer/engine/observer.h"

/* The position of contents that were read after the last record. */
#define CLTAPE_AT_END UINT64_MAX

/* These are hooks of an observer. */
void cltape_unread_before(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_unread_after(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_unread_end(struct cltape_engine *engine);

/* For an output that the program saw. */
void cltape_unread_seen(const struct cltape_spans *output);
