/* The recorder's state for one thread, and for the process as a whole. */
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

/* Connects on the process's first call, and numbers the thread. False if nothing is being recorded.
 */
bool cltape_thread_join(struct cltape_thread *thread);

/* The same, but false if there is anything left to do for that. */
bool cltape_thread_has_joined(const struct cltape_thread *thread);

/* How many threads have made a call or entered a callback. */
unsigned cltape_thread_count(void);

/* Changes in a forked child, whose recording starts afresh. */
unsigned cltape_generation(void);

/* Guards objects' state, the order of commands and pending transfers. Never held in the driver. */
void cltape_state_lock(void);
void cltape_state_unlock(void);

uint64_t cltape_ticket_take(void);
