/* Objects that are shared with another API, such as OpenGL. Their contents can only be had by
 * reading them, so this is the one place where the recorder adds commands of its own. */
#pragma once

#include "recorder/capture/capture.h"

void cltape_foreign_after_create(struct cltape_capture *capture);
void cltape_foreign_after_acquire(struct cltape_capture *capture);
void cltape_foreign_before_release(struct cltape_capture *capture);
void cltape_foreign_after_release(struct cltape_capture *capture);
