/* What the recorder knows about each handle. Handles themselves are never looked into.
 *
 * An entry stays when its object is released, so that a later use can be named, and starts afresh
 * when the driver hands the same handle out again. */
#pragma once

#include "format/call/layout.h"

#include <stdatomic.h>

struct cltape_object {
    void *handle;
    _Atomic cltape_id id;

    /* Under the state lock. Which member is in use goes by the type. */
    union {
        struct {
            struct cltape_memory memory;
            struct cltape_watch *watch;       /* that its storage is under, or NULL */
            struct cltape_host_ptr *host_ptr; /* or NULL */
            struct cltape_layout host_layout; /* its part of that */
            int64_t retains;                  /* less the releases */
        } mem;
        struct {
            bool is_out_of_order;
            struct cltape_node *all;     /* every command so far */
            struct cltape_node *barrier; /* what a new command waits for, if out of order */
            struct cltape_node *stalled; /* what holds back blocking calls that are not in `all` */
        } queue;
        struct {
            struct cltape_node *node;
            bool owns_node; /* false if that only stands for what its command waits for */
            bool is_user_event, has_failed;
        } event; /* a semaphore's is its last signal */
        struct {
            struct cltape_object *queue;
        } command_buffer;
        struct {
            char *source;
            size_t source_size;
            bool is_tied; /* only the driver that made its binary can build it */
        } program;
        struct {
            struct cltape_kernel_parameter *parameters;
            size_t parameter_count;
            struct cltape_buffer declared[2]; /* addresses that it reaches indirectly: SVM, USM */
            unsigned indirect_access; /* a bit for each kind of USM that it reaches all of */
        } kernel;
    };
};

/* Needs no lock. NULL for a handle never seen. */
struct cltape_object *cltape_object_find(const void *handle);

/* The same, but NULL as well for an object of another type. */
struct cltape_object *cltape_object_of(enum cltape_object_type type, const void *handle);

/* Gives a new object's handle a fresh identity; 0 if memory ran out. */
cltape_id cltape_object_adopt(enum cltape_object_type type, void *handle);
cltape_id cltape_object_adopt_locked(enum cltape_object_type type, void *handle);

/* An identity for something that has no handle. Needs the state lock. */
cltape_id cltape_object_next_id(enum cltape_object_type type);

void cltape_objects_forget(void);
