/* Sends the state that calls alone do not tell: what all memory holds at a checkpoint. */
#pragma once

#include "recorder/capture/core/call.h"

/* Call this for every command, and for the creation of a mem object that succeeded. A driver may
 * allocate memory only when it is first used, so memory that never was is left alone. */
void cltape_snapshot_note_use(const struct cltape_function *function, const uint64_t *words);

/* Call this after every call that has succeeded. */
void cltape_snapshot_follow(struct cltape_capture *capture);

/* No command may be unfinished, and no other thread in a call. */
void cltape_snapshot_send(struct cltape_capture *capture);

void cltape_snapshot_forget(void);
