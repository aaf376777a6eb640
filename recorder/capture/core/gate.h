/* Lets one thread keep the others out of OpenCL for a while, which a checkpoint needs. It is in use
 * only in a flight recording.
 *
 * A driver's thread that waits here in a callback may be the one that commands need. So callbacks
 * go on while the gate is only *ajar*. */
#pragma once

#include "recorder/capture/core/thread.h"

/* These go around all that a thread records. They nest, and the first may wait. */
void cltape_gate_enter(struct cltape_thread *thread);
void cltape_gate_leave(struct cltape_thread *thread);

/* Sets the gate ajar, for a thread that is outside. Returns false if another has taken it. */
bool cltape_gate_take(struct cltape_thread *thread);

/* The rest is for the thread that has taken it. */

/* Whether no other thread is inside. */
bool cltape_gate_is_clear(void);

/* Closes the gate if it is clear, and nobody has entered since this was last called. */
bool cltape_gate_try_closing(void);

void cltape_gate_open(struct cltape_thread *thread);

void cltape_gate_forget(void);
