/* The recording of one process: connecting to the collector, adding threads, and starting afresh
 * in a forked child. */
#pragma once

#include "recorder/capture/core/thread.h"

/* Prepares a thread for recording, and connects to the collector if it is the first. Returns false
 * if nothing is being recorded. */
bool cltape_process_add_thread(struct cltape_thread *thread);

/* Whether the thread is already prepared, and the process is being recorded. */
bool cltape_process_has_thread(const struct cltape_thread *thread);

/* Drops the parent's state if this is a newly forked child. The program or the driver may fork, so
 * this must come between any of their code and the next use of the state lock. The other functions
 * here include it. */
void cltape_process_notice_fork(void);

/* Returns a number that changes in a forked child. */
unsigned cltape_generation(void);
