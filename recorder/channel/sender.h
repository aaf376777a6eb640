/* The program's end of the channel. There is one for the process, and any thread may use it. */
#pragma once

#include "recorder/channel/channel.h"

/* Creates the channel, and waits until the collector has accepted it. Returns false if that
 * fails. */
bool cltape_sender_connect(void);

/* Returns to the state before connecting. A forked child needs this, since it does not inherit the
 * channel. */
void cltape_sender_forget(void);

/* Returns false before connecting, and once the collector has gone or wants no more. */
bool cltape_sender_is_open(void);
bool cltape_sender_has_option(enum cltape_record_option option);

/* Whether --deep=KERNELS names a kernel that is being launched. */
bool cltape_sender_take_named_kernel(const char *name);

/* Returns the profile of --portable, or NULL. Once there is one, it stays: the program must not see
 * its device change when the recording ends, or in a forked child. */
const struct cltape_portable_profile *cltape_sender_profile(void);

/* A thread's number, and the ring that its records go to. */
struct cltape_producer {
    uint32_t thread;
    unsigned ring;
};

void cltape_sender_claim_ring(struct cltape_producer *producer);
void cltape_sender_leave_ring(struct cltape_producer *producer);

/* Sends a record, and waits while the ring is full. */
void cltape_sender_send(struct cltape_producer producer, unsigned type, const uint8_t *bytes,
                        size_t size);

/* These write a record in place, which is faster. The thread must have a ring of its own. A call
 * that waits for no other thread may give its LEAVE the ticks of its ENTER. Beginning returns NULL
 * if the channel has closed. */
uint64_t cltape_sender_now(void);
uint8_t *cltape_sender_begin(struct cltape_producer producer, size_t room);
void cltape_sender_end(struct cltape_producer producer, unsigned type, uint64_t ticks,
                       uint8_t *start, const uint8_t *end);

/* These three are for bulk.h. The last waits until a ring can be filled up to `end`, and returns
 * false if the channel has closed. */
struct cltape_channel *cltape_sender_channel(void);
unsigned cltape_sender_halvings(void);
bool cltape_sender_wait_for_room(size_t ring, uint64_t end);

/* With --sync, waits until all that has been sent is on the disk, or the channel has closed. */
void cltape_sender_sync(void);

/* The next six are for a flight recording. `launches` is the number of those so far. */
bool cltape_sender_is_paused(void);
bool cltape_sender_stays_paused(uint64_t launches);

/* May wait for the collector to find that out. */
bool cltape_sender_wants_checkpoint(uint64_t launches);
void cltape_sender_put_off_checkpoint(void);

/* Call these after the first message of a checkpoint, and after its last. */
void cltape_sender_set_paused(bool is_paused);
void cltape_sender_end_checkpoint(void);

void cltape_sender_note_exit(int status);

/* Tells the collector whether --from-source has refused binaries and no source has come since. */
void cltape_sender_note_awaits_source(bool awaits_source);

/* Ends the trace here and marks it as cut short, since a trace with a missing record would mislead.
 */
void cltape_sender_give_up(enum cltape_overflow reason);
