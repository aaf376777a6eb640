/* Finds the results that a program never read, so that a blessing can keep them and a replay can
 * still check the kernels that wrote them.
 *
 * An object is *unread* if a kernel wrote it and nothing used it afterwards. Such an object may
 * also be scratch memory, whose contents rightly differ between drivers. These rules tell them
 * apart:
 *
 *   - An object stops being unread once the host, a copy or a kernel reads any of it.
 *   - A kernel that may write an object is taken to read it too, if another kernel wrote it before
 *     and the launch has another result that is used.
 *   - A program may look at CL_MEM_USE_HOST_PTR memory without any call, so such an object stays
 *     unread until the host has read all of it.
 *
 * An object is read just before its last release, or at the end. Its bytes are logged as CONTENTS,
 * and the position of the record that they come before as UNREAD. */
#pragma once

#include "replayer/engine/core/observer.h"

/* These are hooks of an observer. */
void cltape_unread_begin(struct cltape_engine *engine);
void cltape_unread_before(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_unread_after(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_unread_end(struct cltape_engine *engine);

/* Notes that the program saw an output. */
void cltape_unread_seen(const struct cltape_spans *output);
