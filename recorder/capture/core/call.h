/* The state of one call while the recorder handles it. This header brings in all of core/. */
#pragma once

#include "recorder/capture/core/emit.h"
#include "recorder/capture/core/handles.h"

struct cltape_capture {
    struct cltape_call call;
    uint64_t *words;                     /* the arguments that the driver gets */
    uint64_t result;                     /* what the program gets */
    const union cltape_dispatch *driver; /* for the recorder's own queries */
    struct cltape_thread *thread;
    struct cltape_arena arena;

    /* If not NULL, this says why a replay cannot reproduce the call, as the rest of a sentence that
     * starts with the function's name. It becomes a NOTE if the call succeeds. */
    const char *gap;

    /* These are set for a command or a wait; see memory/order.h. */
    struct cltape_captured_object *queue;
    struct cltape_order_node *after; /* the commands that it waits for */
    struct cltape_order_node *node;  /* its own node, if it touches host memory */
    bool will_fail;                  /* it waits for an event that has failed */
    bool may_deliver_polled; /* it blocks, and memory/polled.c checks host memory around it */

    /* An operation's first hook leaves these for its later ones. */
    struct cltape_registration *registration;
    atomic_bool *is_build_recorded; /* shared with the call's callback; NULL without one */
    struct cltape_captured_allocation *freed;
    struct cltape_mapping *unmapped;
    struct cltape_value snapshots;
};

/* The argument that the driver gets for a parameter, which the function must have. */
#define CLTAPE_WORD(capture, name) \
    ((capture)->words[CLTAPE_POSITION((capture)->call.function, name)])
#define CLTAPE_RAW(capture, name) cltape_pointer(CLTAPE_WORD(capture, name))

#define CLTAPE_SYSTEM_SVM \
    "passed a pointer into ordinary host memory (system SVM), which cltape cannot follow"

/* Returns the number by which other records refer to the call, and assigns one if needed. That must
 * happen before the ENTER is sent. */
static inline uint64_t cltape_capture_ticket(struct cltape_capture *capture)
{
    if (!capture->call.ticket)
        capture->call.ticket = cltape_ticket_take();
    return capture->call.ticket;
}
