/* Notices when the program changes the source of a non-blocking write before it can know that the
 * write is complete. The driver may then have taken other bytes than the trace holds.
 *
 * The source is hashed when the write may start, and again when the program is about to learn of
 * its end. A difference is sent as a NOTE. Of a large source only some parts are hashed. A source
 * is no longer followed once anything else could explain a change.
 *
 * All of these need the state lock. */
#pragma once

#include "recorder/capture/memory/pending.h"

/* Follows the memory that a command takes, until that command is complete. */
void cltape_sources_follow(const struct cltape_pending *taking);

void cltape_sources_see_blocking_write(const struct cltape_capture *write);

/* Takes a last look at the sources near memory that a command will change once it is enqueued. */
void cltape_sources_settle(const struct cltape_layout *layout);

/* Stops following the sources near memory that is going away. */
void cltape_sources_drop(const struct cltape_layout *layout);

/* Call this when the program may learn how far its commands are in a way that order.h lacks. */
void cltape_sources_drop_all(void);

/* Follows no source from now on. Call this when one may yet be filled, legally, before its write
 * starts. */
void cltape_sources_stop(void);

void cltape_sources_forget(void);
