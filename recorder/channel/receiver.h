/* The collector's end of a channel. */
#pragma once

#include "format/call/record.h"
#include "recorder/channel/channel.h"

struct cltape_receiver {
    const struct cltape_os_segment *segment;
    struct cltape_channel *channel; /* its memory */
    unsigned halvings;
    struct cltape_clock clock;
    void *context;
    void (*take_chunk)(void *context, const uint8_t *bytes, size_t size);
    void (*take_record)(void *context, struct cltape_encoded_record *entry);

    bool is_broken; /* the program wrote over the channel, or memory ran out */
    uint64_t drained;
    struct cltape_buffer partial[CLTAPE_RECORD_RINGS];
};

/* Passes on what has arrived, each record after its chunks and after all records that it can depend
 * on. Returns the number of bytes taken. */
uint64_t cltape_receiver_drain(struct cltape_receiver *receiver);

/* Sleeps until a ring is filling up, a sync is wanted, cltape_receiver_wake is called, or the time
 * is over. */
void cltape_receiver_sleep(struct cltape_receiver *receiver, unsigned milliseconds);
void cltape_receiver_wake(struct cltape_receiver *receiver);

void cltape_receiver_release(struct cltape_receiver *receiver);
