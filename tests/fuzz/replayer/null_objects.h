/* What the two files of the null driver share: its objects, and a call to it. */
#pragma once

#include "format/call/layout.h"

#include <glib.h>

struct null_object {
    const union cltape_dispatch *dispatch;
    enum cltape_object_type type;
    int references;
    struct null_object *context, *parent;
    struct cltape_memory memory;
    uint8_t *bytes;
};

/* A call whose handles have their objects' addresses for numbers. */
struct null_call {
    struct cltape_call call;
    const uint64_t *words;
    struct null_object *context; /* of its first object that has one */
    uint64_t result;
};

#define NULL_OBJECT(request, name) \
    ((struct null_object *)cltape_pointer(CLTAPE_ARG_NUMBER(&(request)->call, name)))
#define NULL_POINTER(request, name)                                                          \
    (CLTAPE_HAS((request)->call.function, name)                                              \
         ? cltape_pointer((request)->words[CLTAPE_POSITION((request)->call.function, name)]) \
         : NULL)

struct null_object *null_object_create(enum cltape_object_type type, struct null_object *context);

/* These carry out the operations on memory, and give the status. */
cl_int null_create_mem(struct null_call *request), null_transfer(struct null_call *request),
    null_map(struct null_call *request), null_allocate(struct null_call *request),
    null_free(struct null_call *request), null_touch(struct null_call *request);
