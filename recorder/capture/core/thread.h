/* The recorder's state for each thread, the lock and counters that threads share, and the checks of
 * the program's pointers, which rely on that state. */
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
    unsigned callback_depth; /* how many of the program's callbacks it is in */
    unsigned gate_depth;     /* see gate.h */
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

/* Notes that the thread enters one of the program's callbacks, with 1, or leaves it, with -1. */
void cltape_thread_count_callback(struct cltape_thread *thread, int change);

/* Whether any thread is in such a callback. */
bool cltape_callbacks_running(void);

/* The state lock guards objects' state, the order of commands and pending transfers. It is never
 * held during a call to the driver. */
void cltape_state_lock(void);
void cltape_state_unlock(void);

/* Returns a new ticket: a number by which other records can refer to a call. */
uint64_t cltape_ticket_take(void);

/* Resets the lock and the counters in a forked child. Every part that has state for the whole
 * process has such a function, which drops the parent's state without reading it. */
void cltape_threads_forget(void);

/* These check that the program's memory can be read. A driver may refuse a call without following a
 * bad pointer, so the recorder, which reads the arguments first, must not crash on one. */

bool cltape_can_read(uint64_t address, uint64_t size);
bool cltape_thread_can_read(struct cltape_thread *thread, uint64_t address, uint64_t size);

/* The gaps between the layout's rows may be unreadable. */
bool cltape_can_read_layout(const struct cltape_layout *layout);

/* Whether a NUL comes before any unreadable memory. If so, `*length` is set to the string's
 * length. */
bool cltape_can_read_text(uint64_t address, size_t *length);
