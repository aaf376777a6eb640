/* The recorder's state for each thread, and the lock and counters that threads share. */
#pragma once

#include "format/call/record.h"
#include "recorder/channel/sender.h"

enum cltape_thread_mode {
    CLTAPE_IN_PROGRAM,
    CLTAPE_IN_RECORDER, /* calls that arrive now are the recorder's own queries */
    CLTAPE_IN_DRIVER,   /* they are the driver's own, or have passed the stand-in already */
};

enum {
    CLTAPE_REMEMBERED_PAGES = 8
};

struct cltape_thread {
    enum cltape_thread_mode mode;
    unsigned generation; /* of the recording that `ring` belongs to */
    struct cltape_producer producer;
    bool is_set_up;
    struct cltape_buffer encoded;
    struct cltape_arena spare_arena;
    uintptr_t stack_low, stack_high;
    uintptr_t readable_pages[CLTAPE_REMEMBERED_PAGES];
    unsigned calls_since_probe;
};

struct cltape_thread *cltape_thread_self(void);

/* Returns the number for a new thread, from 1. */
unsigned cltape_thread_take_number(void);

/* Returns how many threads have made a call or entered a callback. */
unsigned cltape_thread_count(void);

/* The state lock guards objects' state, the order of commands and pending transfers. It is never
 * held during a call to the driver. */
void cltape_state_lock(void);
void cltape_state_unlock(void);

/* Returns a new ticket: a number by which other records can refer to a call. */
uint64_t cltape_ticket_take(void);

/* Resets the lock and the counters in a forked child. Every part that has state for the whole
 * process has such a function, which drops the parent's state without reading it. */
void cltape_threads_forget(void);
