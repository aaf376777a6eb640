/* The objects of a trace, by their recorded ids: each one's handle here, and what is known of it. A
 * member of the union belongs to the file of operations/ for that kind of object. */
#pragma once

#include "replayer/engine/memory/writers.h"
#include "replayer/result/findings.h"

struct cltape_engine;
struct cltape_pairing;
struct cltape_recorded_program;

struct cltape_object {
    cltape_id id;
    void *handle; /* NULL before it is made and after it is gone */
    const struct cltape_pairing *pairing;
    int64_t references;       /* the program's */
    uint64_t pins;            /* see cltape_object_pin */
    bool is_permanent;        /* a platform or a root device */
    bool is_removed;          /* it is no longer among the engine's objects */
    bool is_release_deferred; /* see references.c */
    bool is_imitation; /* made in another way than recorded, so it answers queries differently */
    enum cltape_function_id releaser; /* of the deferred release */
    union {
        struct {
            GArray *devices; /* ids */
        } context;
        struct {
            bool is_out_of_order, is_busy;
            uint64_t last_command, last_complete;
            cl_event release_marker; /* follows what it still had to do when it was released */
            GArray *launches; /* not known to be complete from `first_launch` on; may be NULL */
            guint first_launch;
        } queue;
        struct {
            struct cltape_object *queue; /* NULL for a user event */
            uint64_t command;
            bool is_unset, is_blocking; /* see queues.h */
        } event;
        struct {
            struct cltape_memory description;
            struct cltape_place whole;
            GSList *mappings;                   /* the transfers that map it */
            const struct cltape_object *parent; /* which it pins; or NULL */
            uint64_t unmapped_writes;           /* to its host memory, so far */
        } mem;
        struct {
            struct cltape_site last_build;
            GPtrArray *origins;   /* of the binaries that it is made from: programs, or NULL */
            GHashTable *binaries; /* what this driver gave when asked: GBytes by device handle */
            const char *options;  /* of its last build, interned */
            bool has_several_binaries;
            bool is_altered; /* by an experiment or a rule, so its recorded binaries are stale */
        } program;
        struct {
            const char *name;                        /* interned */
            struct cltape_recorded_program *program; /* or NULL */
            GArray *parameters;                      /* cltape_kernel_arg */
            bool has_all_parameter_info;
            bool has_exec_info, follows_pointers;
        } kernel;
        struct {
            struct cltape_object *queue;
            GArray *effects;         /* of its commands; see effects.h */
            GArray *reach;           /* of cltape_reached */
            GHashTable *sync_points; /* recorded to actual */
        } command_buffer;
        struct {
            int64_t signals; /* less the waits */
        } semaphore;
    };
};

struct cltape_objects {
    GHashTable *by_id;
    uint64_t live_mems;
    bool has_freed_mem;
    bool has_merged_devices; /* one device of the target takes the place of several recorded ones */
    guint next_late_use;     /* in the prescan's list; see references.c */
};

/* Sets up the engine's `objects`, with the recorded platforms and root devices bound. */
void cltape_objects_init(struct cltape_engine *engine);

/* Gives the entry for an id, and makes it if there is none. */
struct cltape_object *cltape_object_declare(struct cltape_engine *engine, cltape_id id);

/* Gives the entry for an id of this type, or NULL. CLTAPE_NO_OBJECT accepts any type. */
struct cltape_object *cltape_object_lookup(const struct cltape_engine *engine, cltape_id id,
                                           enum cltape_object_type type);

/* These give the object that a value names, an argument or a call's result, as in
 * CLTAPE_OBJECT(engine, call, command_queue, QUEUE). */
#define CLTAPE_OBJECT_IN(engine, value, type) \
    cltape_object_lookup(engine, cltape_value_id(value), CLTAPE_##type)
#define CLTAPE_OBJECT(engine, call, name, type) \
    CLTAPE_OBJECT_IN(engine, CLTAPE_ARG(call, name), type)
#define CLTAPE_RESULT(engine, call, type) CLTAPE_OBJECT_IN(engine, &(call)->result, type)

/* Ties the recorded handle `value` to a new `handle` here, with one reference of the program's. It
 * gives NULL if either is none. It refuses a trace in which the id is of another type, or is that
 * of a live object. */
struct cltape_object *cltape_object_bind(struct cltape_engine *engine,
                                         const struct cltape_value *value,
                                         enum cltape_object_type type, void *handle,
                                         const struct cltape_pairing *pairing);

/* A pin keeps the entry of a mem object after the object is gone, for a kernel argument, a
 * sub-buffer or a command buffer that points to it. Both functions accept NULL. */
void cltape_object_pin(const struct cltape_object *mem);
void cltape_object_unpin(const struct cltape_object *mem);

/* Drops the entry of an object that is gone. `object` may be freed. */
void cltape_object_remove(struct cltape_objects *objects, struct cltape_object *object);
