/* Objects that are shared with another API, such as OpenGL. The only way to get their contents is
 * to read them, so this is the one place where the recorder enqueues commands of its own. */
#pragma once

#include "recorder/capture/core/call.h"

void cltape_foreign_after_create(struct cltape_capture *capture);
void cltape_foreign_after_acquire(struct cltape_capture *capture);
void cltape_foreign_before_release(struct cltape_capture *capture);
void cltape_foreign_after_release(struct cltape_capture *capture);
