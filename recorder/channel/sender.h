/* The program's end of the channel. There is one for the process, and any thread may use it. */
#pragma once

#include "recorder/channel/channel.h"

bool cltape_sender_connect(void);

/* In a forked child, which has lost the memory: back to before connecting. */
void cltape_sender_forget(void);

/* False before connecting, and once the collector has gone or wants no more. */
bool cltape_sender_is_open(void);
bool cltape_sender_has_option(enum cltape_record_option option);

/* Where one thread's records go. */
struct cltape_outlet {
    uint32_t thread;
    unsigned lane;
};

void cltape_sender_claim_lane(struct cltape_outlet *outlet);
void cltape_sender_leave_lane(struct cltape_outlet *outlet);

/* Waits while the lane is full. */
void cltape_sender_send(struct cltape_outlet outlet, unsigned type, const uint8_t *bytes,
                        size_t size);

/* The same for a call that waits for no other thread, written in place into a lane of its own. The
 * first gives NULL if the channel has closed. */
uint8_t *cltape_sender_begin(struct cltape_outlet outlet, size_t room);
void cltape_sender_end(struct cltape_outlet outlet, unsigned type, uint8_t *start,
                       const uint8_t *end);

/* Gives the chunk's number. Only a chunk that was not sent lately travels. */
uint64_t cltape_sender_send_chunk(const void *bytes, size_t size);

/* With --sync, waits until all that has been sent is on the disk, or the channel has closed. */
void cltape_sender_sync(void);

void cltape_sender_note_exit(int status);
void cltape_sender_note_fallback(bool is_lacking);

/* Ends the trace here, as cut short: a trace with a record missing would lie. */
void cltape_sender_give_up(void);
void cltape_sender_give_up_for(enum cltape_overflow reason);
