/* The state of one call while the recorder handles it. This header brings in all of core/. */
#pragma once

#include "format/call/info.h"
#include "recorder/capture/core/emit.h"
#include "recorder/capture/core/handles.h"
#include "recorder/portable/answers.h"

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
    struct cltape_deep_launch *deep;
};

/* Makes a call for the program. Only such calls get the answers of --portable, so the trace still
 * describes the true devices. */
static inline uint64_t cltape_call_for_program(const struct cltape_function *function,
                                               cltape_entry_point target, uint64_t *words)
{
    const struct cltape_portable_profile *profile =
        function->operation == CLTAPE_OP_QUERY ? cltape_sender_profile() : NULL;
    return profile ? cltape_portable_call(profile, function, target, words)
                   : function->invoke(target, words);
}

/* The argument that the driver gets for a parameter, which the function must have. */
#define CLTAPE_WORD(capture, name) \
    ((capture)->words[CLTAPE_POSITION((capture)->call.function, name)])
#define CLTAPE_RAW(capture, name) cltape_pointer(CLTAPE_WORD(capture, name))

/* Returns the object that an argument names. It is NULL if the function has no such parameter, or
 * the handle is not one of that type. */
#define CLTAPE_OBJECT(capture, type, name)                            \
    (CLTAPE_HAS((capture)->call.function, name)                       \
         ? cltape_object_of(CLTAPE_##type, CLTAPE_RAW(capture, name)) \
         : NULL)

/* Does the same for an item of an array argument, whose length the caller has checked. */
static inline struct cltape_captured_object *
cltape_capture_listed(const struct cltape_capture *capture, enum cltape_parameter_name list,
                      size_t index, enum cltape_object_type type)
{
    void *const *handles =
        cltape_pointer(capture->words[capture->call.function->positions[list] - 1]);
    return cltape_object_of(type, handles[index]);
}

/* Returns the object of this type that the call has returned, or NULL. */
#define CLTAPE_RESULT_OBJECT(capture, type) \
    cltape_object_of(CLTAPE_##type, cltape_pointer((capture)->result))

/* Asks the driver a question about a handle: CLTAPE_ASK(capture, Image, handle, CL_IMAGE_WIDTH). */
#define CLTAPE_ASK(capture, kind, handle, question)                                           \
    cltape_info_ask(&(capture)->arena, (capture)->driver->slots[CLTAPE_ID_clGet##kind##Info], \
                    handle, question)
#define CLTAPE_ASK_NUMBER(...) \
    cltape_answer_number((struct cltape_value[]){CLTAPE_ASK(__VA_ARGS__)})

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
