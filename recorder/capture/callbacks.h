/* Wraps the program's callbacks: entering one may be how the program learns that work is complete.
 */
#pragma once

#include "recorder/capture/capture.h"

/* If the call has a callback, puts ours in its place and sets `capture->registration`. */
void cltape_callbacks_wrap(struct cltape_capture *capture);
void cltape_callbacks_after_call(struct cltape_capture *capture);

/* A link's callback may get the new program before the link returns; it gets one identity. */
cltape_id cltape_callbacks_adopt_program(struct cltape_registration *registration, void *program);

/* True for the first to ask, who then records the build's outcome. */
bool cltape_callbacks_claim_build(struct cltape_registration *registration);
