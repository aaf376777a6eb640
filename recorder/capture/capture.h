/* One call on its way through the recorder. */
#pragma once

#include "format/call/record.h"

struct cltape_capture {
    struct cltape_call call;
    uint64_t *words;                     /* the arguments that the driver gets */
    uint64_t result;                     /* what the program gets */
    const union cltape_dispatch *driver; /* for the recorder's own questions */
    struct cltape_thread *thread;
    struct cltape_arena arena;

    /* Why replay cannot cross this call, should it succeed: completes "clFunction ...". */
    const char *gap;

    /* For a command. */
    struct cltape_object *queue;
    struct cltape_node *after; /* what it waits for */
    struct cltape_node *node;  /* its own, if it touches host memory */
    bool is_doomed;            /* it waits for an event that has failed */
    bool may_deliver_polled;   /* it blocks, and polled.c looks at host memory around it */

    /* What an operation's first hook leaves for its later ones. */
    struct cltape_registration *registration;
    struct cltape_allocation *freed;
    struct cltape_mapping *unmapped;
    struct cltape_value snapshots;
};

/* The argument that the driver gets for a parameter that the function has. */
#define CLTAPE_WORD(capture, name) \
    ((capture)->words[CLTAPE_POSITION((capture)->call.function, name)])
#define CLTAPE_RAW(capture, name) cltape_pointer(CLTAPE_WORD(capture, name))

#define CLTAPE_SYSTEM_SVM \
    "passed a pointer into ordinary host memory (system SVM), which cltape cannot follow"

/* The call's ticket; it gets one if it has none. Only before its ENTER. */
uint64_t cltape_capture_ticket(struct cltape_capture *capture);

/* Records a call, makes it by calling `target`, and gives its result. */
uint64_t cltape_capture_call(const struct cltape_function *function, cltape_entry_point target,
                             const union cltape_dispatch *driver, uint64_t *words);

/* Says in the trace that the program does something unrecorded. False if the thread is inside
 * another call, which is recorded. */
bool cltape_capture_note_gap(const char *subject, const char *predicate);
