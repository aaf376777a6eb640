/* Runs single kernels on a second device, for a rule with `fallback`.
 *
 * The fallback device may belong to another driver, so it shares no object with the program. It has
 * a context and a queue of its own, and a fallback program for each program that may have a kernel
 * for it. That is made and built along with the original, while its included files are in place.
 *
 * A launch waits until the commands before it are complete. Its memory is then staged: copied to
 * the fallback device, and copied back after the kernel has run. A marker in the program's queue
 * takes the launch's place, and gives its event. */
#pragma once

#include "quirks/host.h"

/* Repeats, by `step`, a successful call that makes, builds or configures a program. `request` is as
 * the program made it, and `made` is the program that it returned, if it returns one. */
void cltape_fallback_repeat(const struct cltape_request *request, cl_program made,
                            cltape_step step);

/* Makes a launch on the fallback device, or reports a failure. */
void cltape_fallback_launch(struct cltape_request *request);
