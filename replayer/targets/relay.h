/* Passes on what a worker prints. Kernels and compilers print what a trace tells them to, so a
 * worker never holds the terminal itself. */
#pragma once

/* Copies from a descriptor to standard error until its end, with control characters spelled out.
 * It has the form of a thread's body; the argument is the descriptor. */
void *cltape_relay_run(void *descriptor);
