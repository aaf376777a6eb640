/* The creation of buffers, images and pipes. */
#pragma once

#include "recorder/capture/core/call.h"

void cltape_mems_before_create(struct cltape_capture *capture);
void cltape_mems_after_create(struct cltape_capture *capture);

/* Sends the MEMORY record of the mem object that the call has made, and starts to watch its host
 * memory if needed. */
void cltape_mems_add(struct cltape_capture *capture, struct cltape_memory memory);
