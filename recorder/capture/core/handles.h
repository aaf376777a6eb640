/* What the recorder knows about each handle. Handles themselves are never looked into.
 *
 * An entry stays when its object is released, so that a later use can be named, and starts afresh
 * when the driver hands the same handle out again. */
#pragma once

#include "format/call/layout.h"

#include <stdatomic.h>

struct cltape_captured_object {
    void *handle;
    _Atomic cltape_id id;
    _Atomic int64_t retains; /* minus the releases, so below 0 once the program has released it */
    atomic_bool is_used;     /* a mem object may have been given contents */

    /* The state lock guards these. The object's type says which member is in use. */
    union {
        struct {
            struct cltape_memory memory;
            struct cltape_memory_watch *watch; /* the watch on its SVM or USM storage, or NULL */
            struct cltape_host_ptr *host_ptr;  /* or NULL */
            struct cltape_layout host_layout;  /* its part of `host_ptr` */
            struct cltape_captured_object *parent;
            bool is_with_other_api; /* it is shared, and not acquired */
        } mem;
        struct {
            bool is_out_of_order, is_on_device;
            struct cltape_order_node *all;     /* every command so far */
            struct cltape_order_node *barrier; /* what a new command waits for, if out of order */
            /* what blocking calls wait for that are not yet in `all` */
            struct cltape_order_node *blocked_calls;
            atomic_uint enqueuing;         /* the threads that are; only in a flight recording */
            atomic_bool has_rival_threads; /* that has been more than one */
        } queue;
        struct {
            struct cltape_order_node *node;
            bool owns_node; /* false if `node` is only what its command waits for */
            bool is_user_event, has_failed;
        } event; /* also for a semaphore, whose node is its last signal */
        struct {
            struct cltape_captured_object *queue;
        } command_buffer;
        struct {
            char *source;
            size_t source_size;
            bool is_tied; /* only the driver that made its binary can build it */
            bool may_have_variables, has_variables; /* at program scope; for a snapshot */
        } program;
        struct {
            char *name; /* only in a deep recording */
            struct cltape_kernel_parameter *parameters;
            size_t parameter_count;
            struct cltape_buffer declared[2]; /* addresses that it reaches indirectly: SVM, USM */
            unsigned indirect_access; /* a bit for each kind of USM that it reaches all of */
        } kernel;
    };
};

/* Returns NULL for a handle that was never seen. It needs no lock. */
struct cltape_captured_object *cltape_object_find(const void *handle);

/* Like cltape_object_find, but returns NULL for an object of another type too. */
struct cltape_captured_object *cltape_object_of(enum cltape_object_type type, const void *handle);

/* Accepts NULL, and needs no lock. */
static inline void cltape_object_note_use(struct cltape_captured_object *object)
{
    if (object && !atomic_load_explicit(&object->is_used, memory_order_relaxed))
        atomic_store_explicit(&object->is_used, true, memory_order_relaxed);
}

/* Goes through the objects of a type, released ones too, in no order. Those that are added
 * meanwhile may be missed. Zero it first. */
struct cltape_object_search {
    struct handle_table *table;
    size_t slot;
};

struct cltape_captured_object *cltape_object_search_next(struct cltape_object_search *search,
                                                         enum cltape_object_type type);

#define CLTAPE_FOR_EACH_OBJECT(object, type)                      \
    for (struct cltape_object_search search = {0}; !search.slot;) \
        for (struct cltape_captured_object * (object);            \
             ((object) = cltape_object_search_next(&search, CLTAPE_##type));)

/* Adds a handle that was never seen, and returns its id, or 0 if memory ran out. It needs the state
 * lock. cltape_object_add also takes handles that the driver reuses. */
cltape_id cltape_object_insert(enum cltape_object_type type, void *handle);

/* Returns the next unused id of a type. It needs the state lock. */
cltape_id cltape_object_next_id(enum cltape_object_type type);

void cltape_handles_forget(void);
