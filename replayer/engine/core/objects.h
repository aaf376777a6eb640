/* The objects of a trace, and what stands for each here. */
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
    uint64_t pins;            /* by other entries, and by what is noted of pending commands */
    bool is_permanent;        /* a platform or a root device */
    bool is_removed;          /* it is no longer among the engine's objects */
    bool is_release_deferred; /* its last release is put off */
    bool is_imitation; /* made in another way than recorded, so it answers queries differently */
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
            bool is_unset, is_blocking;
        } event;
        struct {
            struct cltape_memory description;
            struct cltape_place whole;
            GSList *mappings;                   /* transfers */
            const struct cltape_object *parent; /* that it holds */
            uint64_t unmapped_writes;           /* to its host memory, so far */
        } mem;
        struct {
            struct cltape_site last_build;
            GPtrArray *origins;   /* of the binaries that it is made from: programs, or NULL */
            GHashTable *binaries; /* what this driver gave when asked: GBytes by device handle */
            const char *options;  /* of its last build, interned */
            bool is_from_binary, has_several_binaries;
            bool is_altered; /* by an experiment or a rule, so the recorded binaries of it are not
                                its own */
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
            GArray *effects;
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
    guint next_late_use;     /* in the prescan's list; see references.h */
};

/* Makes the engine's `objects`, with the recorded platforms and root devices bound. */
void cltape_objects_init(struct cltape_engine *engine);

/* The entry for an id, made if need be. */
struct cltape_object *cltape_object_declare(struct cltape_engine *engine, cltape_id id);

/* NULL unless the value is a handle with an entry of this type; CLTAPE_NO_OBJECT accepts any. */
struct cltape_object *cltape_object_lookup(const struct cltape_engine *engine,
                                           const struct cltape_value *value,
                                           enum cltape_object_type type);

/* The object that a call's argument names: CLTAPE_OBJECT(engine, call, command_queue, QUEUE). */
#define CLTAPE_OBJECT(engine, call, name, type) \
    cltape_object_lookup(engine, CLTAPE_ARG(call, name), CLTAPE_##type)

/* Gives the program one reference. NULL unless `value` is a handle and `handle` is one too. A trace
 * that gives it another type, or the name of a live object, is refused. */
struct cltape_object *cltape_object_bind(struct cltape_engine *engine,
                                         const struct cltape_value *value,
                                         enum cltape_object_type type, void *handle,
                                         const struct cltape_pairing *pairing);

/* The entry of a mem object that is gone stays for as long as it is held. Both accept NULL. */
void cltape_object_pin(const struct cltape_object *mem);
void cltape_object_unpin(const struct cltape_object *mem);

/* Drops the entry of an object that is gone. `object` may be freed. */
void cltape_object_remove(struct cltape_objects *objects, struct cltape_object *object);
