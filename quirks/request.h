/* A request is one OpenCL call on its way to the driver. Its arguments are this process's handles
 * and addresses, so any step may change them, or make other calls in its place. */
#pragma once

#include "format/api/api.h"
#include "format/base/arena.h"

#include <glib.h>

struct cltape_request {
    struct cltape_host *host;
    size_t device; /* an index into the host's devices */
    const struct cltape_function *function;
    uint64_t words[CLTAPE_MAX_PARAMETERS]; /* the arguments */
    struct cltape_arena *arena;            /* for new arguments; it lasts until the call is over */

    /* The host's own records of the kernel that the call takes, and of the program that it makes or
     * takes. Either may be NULL. Actions only hand them back to the host. */
    void *kernel, *program;

    cl_int status;
    uint64_t result;
    bool makes_imitation; /* the object or event that it makes answers queries in another way */
};

typedef void (*cltape_step)(struct cltape_request *request);

/* These get an argument by name. The first two need a function that has such a parameter. */
#define CLTAPE_WORD(request, name) ((request)->words[CLTAPE_POSITION((request)->function, name)])
#define CLTAPE_POINTER(request, name) cltape_pointer(CLTAPE_WORD(request, name))
#define CLTAPE_WORD_OR_0(request, name) \
    (CLTAPE_HAS((request)->function, name) ? CLTAPE_WORD(request, name) : 0)

/* Returns a request for another function, with the arguments whose names both functions share. Its
 * other arguments are 0. */
struct cltape_request cltape_request_as(const struct cltape_request *request,
                                        enum cltape_function_id function);

/* Calls an entry point with the request's arguments, and sets its status and result. */
void cltape_request_send(struct cltape_request *request, cltape_entry_point entry_point);

/* Gives a request copies of its arrays of numbers and bytes, so that it can outlast its call. */
void cltape_request_copy_arrays(struct cltape_request *request, struct cltape_arena *arena);

/* Returns the joined texts of a new program, or NULL if the call has none or is not valid. */
GString *cltape_request_source(const struct cltape_request *request);

/* Returns the request's list of properties, or NULL if it has none. */
uint64_t *cltape_request_properties(const struct cltape_request *request);

/* Returns the place of one property's value in that list, or NULL. */
uint64_t *cltape_request_property(const struct cltape_request *request, uint64_t name);

/* Returns the place of the flags of a new queue or mem object. It is NULL for other calls, and for
 * a queue that has no flags or is on the device. */
uint64_t *cltape_request_flags(struct cltape_request *request);

/* Returns zeroed space for `count` items. It aborts if memory runs out, as GLib does. */
void *cltape_arena_zeroed(struct cltape_arena *arena, size_t count, size_t size);
