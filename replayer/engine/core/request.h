/* A call within the adaptation stage: its arguments are this process's, and any step may change
 * them or make other calls instead. */
#pragma once

#include "replayer/engine/core/engine.h"

struct cltape_request {
    struct cltape_engine *engine;
    const struct cltape_pairing *pairing;
    const struct cltape_function *function;
    uint64_t words[CLTAPE_MAX_PARAMETERS];
    struct cltape_arena *arena; /* lasts until the recorded call is over */

    struct cltape_object *kernel;            /* that it is given, or NULL */
    struct cltape_recorded_program *program; /* that it makes or is given, or NULL */

    cl_int status;
    uint64_t result;
    bool makes_imitation;
};

typedef void (*cltape_step)(struct cltape_request *request);

/* The word for a parameter that the function has, and the same as a pointer. */
#define CLTAPE_WORD(request, name) ((request)->words[CLTAPE_POSITION((request)->function, name)])
#define CLTAPE_POINTER(request, name) cltape_pointer(CLTAPE_WORD(request, name))

/* 0 if the function lacks the parameter. */
#define CLTAPE_WORD_OR_0(request, name) \
    (CLTAPE_HAS((request)->function, name) ? CLTAPE_WORD(request, name) : 0)

/* The same request for another function. Parameters go by their names, and new ones are 0. */
struct cltape_request cltape_request_as(const struct cltape_request *request,
                                        enum cltape_function_id function);

/* Calls this entry point with the request as it is. */
void cltape_request_send(struct cltape_request *request, cltape_entry_point entry_point);

/* Zeroed room in an arena. */
void *cltape_room(struct cltape_arena *arena, size_t count, size_t size);
