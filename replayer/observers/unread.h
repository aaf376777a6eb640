/* Keeps the last contents of what kernels wrote and nothing used afterwards.
 *
 * A program may look at CL_MEM_USE_HOST_PTR memory without any call, so such an object counts until
 * all of it is read. Any other may be scratch memory, whose contents rightly differ between
 * drivers. It no longer counts once any of it is read, by the host, a copy or a kernel. A kernel
 * that may write it is taken to read it, if another kernel wrote it before and the launch has
 * another result that is used.
 *
 * An object is read just before its last release, or at the end. Its bytes are logged as
 * CONTENTS, and the position of the record that they precede as UNREAD, both by its id. */
#pragma once

#include "replayer/engine/core/observer.h"

/* These are hooks of an observer. */
void cltape_unread_begin(struct cltape_engine *engine);
void cltape_unread_before(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_unread_after(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_unread_end(struct cltape_engine *engine);

/* For an output that the program saw. */
void cltape_unread_seen(const struct cltape_spans *output);
