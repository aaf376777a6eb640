/* Views into a buffer that this device cannot make: a sub-buffer at an offset that it finds
 * misaligned, or an image with a pitch that it does not take. A shadow is an object of its own, and
 * bytes are copied between the buffer and it around each command that uses it. */
#pragma once

#include "replayer/adapt/request.h"

/* Each makes the call, whether or not a shadow is involved. */
void cltape_shadows_create(struct cltape_request *request);
void cltape_shadows_count_reference(struct cltape_request *request);
void cltape_shadows_surround(struct cltape_request *request, cltape_step step);
