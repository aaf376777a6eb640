/* The creation of buffers, images and pipes. */
#pragma once

#include "recorder/capture/core/call.h"

void cltape_mems_before_create(struct cltape_capture *capture);
void cltape_mems_after_create(struct cltape_capture *capture);

/* The hooks below are for objects that are shared with another API, such as OpenGL. The only way to
 * get their contents is to read them, so here even a plain recording enqueues commands of its
 * own. */

void cltape_foreign_after_create(struct cltape_capture *capture);
void cltape_foreign_after_acquire(struct cltape_capture *capture);
void cltape_foreign_take_snapshots(struct cltape_capture *capture);
void cltape_foreign_after_release(struct cltape_capture *capture);
