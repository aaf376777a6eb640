/* Reads and maps that the program has learnt of by polling.
 *
 * A poll is no synchronisation point, so a driver may deliver the bytes only in a later wait. But
 * many programs trust the poll and reuse the memory, so the OUTPUT is sent at the poll all the
 * same. If nothing is seen to have arrived by then, the memory is looked at around the next waits.
 * A change between waits is the program's. One during a wait is the driver's delivery, and is sent
 * as a second OUTPUT that replaces the first.
 *
 * All but cltape_polled_after_wait need the state lock. */
#pragma once

#include "recorder/capture/memory/pending.h"

/* Returns a cheap hash of a few parts of the memory, or 0 if they cannot be read. */
uint64_t cltape_polled_sample(const struct cltape_layout *layout);

/* Add each transfer whose bytes were all sent at a poll. Then name the event that was polled. */
void cltape_polled_add(const struct cltape_pending *filling);
void cltape_polled_note_event(cltape_id event);

/* Stops following transfers into memory that the program has put to another use. */
void cltape_polled_drop(const struct cltape_layout *layout);

/* Call these around a wait, a finish or a blocking command. */
void cltape_polled_before_wait(struct cltape_capture *capture);
void cltape_polled_after_wait(struct cltape_capture *capture);

void cltape_polled_forget(void);
