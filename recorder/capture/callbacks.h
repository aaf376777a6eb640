/* Wraps the program's callbacks, because entering one may be how the program learns that a command
 * or a build is complete. */
#pragma once

#include "recorder/capture/core/call.h"

/* If the call has a callback, puts the recorder's in its place and sets `capture->registration`. */
void cltape_callbacks_wrap(struct cltape_capture *capture);

/* Call this once after the call, even if it failed. The driver keeps a reference of its own, since
 * some call back after a failure. */
void cltape_registration_release(struct cltape_registration *registration);

/* Returns the id of a linked program. The callback may see the program before clLinkProgram
 * returns, and whichever comes first gives it its id. */
cltape_id cltape_callbacks_identify_program(struct cltape_registration *registration,
                                            void *program);
