/* The objects that the recorded program holds, and its references to them.
 *
 * An object is forgotten at the record after its last release, so memory use follows the number of
 * live objects. Only devices and contexts stay, and on request kernels. Calls are given by their
 * numbers, and 0 is none. */
#pragma once

#include "model/calls/calls.h"
#include "model/state/memory_table.h"

/* What one of a kernel's parameters was last set to. */
struct cltape_kernel_argument {
    uint64_t set_by, refused_by; /* the last call that set it, and the last that failed to */
    uint64_t size;
    struct cltape_value value; /* bytes, a handle or an address; NULL for local memory */
    cltape_id object;          /* the handle's, or the allocation that holds the address */
};

struct cltape_recorded_object {
    cltape_id id;
    uint64_t created_by, released_by;
    const struct cltape_function *created_with; /* NULL if the trace does not show it being made */
    uint64_t references;                        /* the program's own, not the driver's */
    bool is_counted;                            /* false for platforms and root devices */
    bool is_used;                               /* a device that is in a context */

    /* It was retained after its last release. If it had been forgotten, only its references are
     * known. */
    bool is_revived;

    cltape_id context;
    cltape_id root_device; /* the first that it was made for; 0 for an event */

    /* A device's platform, a queue's device, a kernel's program, an event's or a command buffer's
     * queue, or a mem object's parent. */
    cltape_id owner;

    /* A platform's or a device's info, a context's devices, or a kernel's work-group info. */
    struct cltape_value info;
    struct cltape_arena arena;

    union {
        cltape_id parent_device;
        uint64_t bytes_held;         /* by the mem objects and allocations of a context */
        struct cltape_memory memory; /* of a mem object or an allocation */
        struct {
            cl_command_queue_properties properties;
            uint64_t launched_by; /* its last launch, until a clFinish returns */
            cltape_id launched;   /* that launch's kernel */
        } queue;
        struct {
            struct cltape_build *build; /* the latest, or NULL; needs CLTAPE_TRACK_BUILDS */
            uint64_t kernel_count;      /* of its kernels that are held */
        } program;
        struct {
            /* These need CLTAPE_TRACK_ARGUMENTS. */
            struct cltape_value parameters; /* an info for each */
            struct cltape_kernel_argument *arguments;
            size_t argument_count; /* at least that of the parameters */
        } kernel;
        struct {
            uint64_t set_by;
            cl_int status;
        } user_event;
        GArray *commands; /* a command buffer's cltape_access, or NULL */
    };
};

struct cltape_object_tracker {
    GHashTable *held;                       /* by id */
    struct cltape_recorded_object **recent; /* the last of each type that was looked up */
    GTree *allocations;                     /* by address */
    GPtrArray *released;                    /* by the latest record, and forgotten at the next */
    GArray *frees; /* that are under way, or ended with the latest record */

    GHashTable *releases; /* an id table of calls; only programs are in it without the flag */
    bool remembers_all_releases;
    bool keeps_kernels; /* after their last release, since a program may launch one even then */
    struct cltape_memory_table *descriptions; /* NULL unless they are kept after a release */
};

/* `destroy` frees an object, with all that any tracker keeps in it. */
void cltape_object_tracker_init(struct cltape_object_tracker *objects, GDestroyNotify destroy);
void cltape_object_tracker_release(struct cltape_object_tracker *objects);

/* Takes every record, in order. */
void cltape_object_tracker_follow(struct cltape_object_tracker *objects,
                                  const struct cltape_record *record);

/* Returns the object with this id, or NULL if there is none or the id is of another type. */
static inline struct cltape_recorded_object *
cltape_held_object(const struct cltape_object_tracker *objects, enum cltape_object_type type,
                   cltape_id id)
{
    if (!id || cltape_id_type(id) != type)
        return NULL;
    if (!objects->recent[type] || objects->recent[type]->id != id)
        objects->recent[type] = g_hash_table_lookup(objects->held, cltape_pointer(id));
    return objects->recent[type];
}

/* Returns the objects that are held, by type and then by serial number. Unref the array. */
GPtrArray *cltape_held_objects(const struct cltape_object_tracker *objects);

/* Returns the call that dropped the program's last reference to an object, or 0. It needs
 * CLTAPE_TRACK_RELEASES. */
uint64_t cltape_released_by(const struct cltape_object_tracker *objects, cltape_id id);

/* Returns the SVM or USM allocation that holds an address, or NULL. */
struct cltape_recorded_object *cltape_allocation_at(const struct cltape_object_tracker *objects,
                                                    uint64_t address);

/* Returns the mem object or allocation that one of a call's arguments refers to, or 0. For a free,
 * that is the allocation that had the address when the call was entered. */
cltape_id cltape_memory_behind(const struct cltape_object_tracker *objects,
                               const struct cltape_call *call, const struct cltape_value *argument);

/* Returns the description of a mem object or an allocation, which is all zeroes if it is unknown.
 * That of a released one needs CLTAPE_TRACK_RELEASED_MEMORY. */
struct cltape_memory cltape_memory_description(const struct cltape_object_tracker *objects,
                                               cltape_id id);

/* Returns the root of the device that a call names, or else the root device of its first object
 * that has one, or 0. */
cltape_id cltape_root_device_of(const struct cltape_object_tracker *objects,
                                const struct cltape_call *call);

/* Returns the queue that a call takes, or else that of its command buffer, or 0. */
cltape_id cltape_queue_of(const struct cltape_object_tracker *objects,
                          const struct cltape_call *call);
