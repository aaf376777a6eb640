/* The objects that the recorded program holds, and which call released each of the others.
 *
 * Calls are given by number; 0 is none. */
#pragma once

#include "model/calls/memory.h"

#include <glib.h>

struct cltape_queue_state {
    cl_command_queue_properties properties;
    uint64_t launched_by; /* its last launch, until a clFinish returns */
    const char *launched;
};

struct cltape_program_state {
    GBytes *source;              /* NULL unless it was made from source */
    cltape_id origin;            /* the program that its binary was taken from, or 0 */
    struct cltape_build *build;  /* the latest, or NULL */
    GHashTable *parameter_lists; /* as the source declares them; NULL until a kernel needs them */
    uint64_t kernel_count;       /* of its kernels that are held */
};

struct cltape_argument_state {
    uint64_t set_by, refused_by; /* the last call that set it, and the last that failed to */
    cltape_id object;
};

struct cltape_kernel_state {
    struct cltape_value parameters;          /* an info each */
    struct cltape_argument_state *arguments; /* as many */
    const char *declared; /* its parameters in the source, if the driver did not tell; or NULL */
};

struct cltape_user_event_state {
    uint64_t set_by;
    cl_int status;
};

struct cltape_recorded_object {
    cltape_id id;
    uint64_t created_by, released_by;
    const struct cltape_function *created_with; /* NULL if the trace does not show it being made */
    uint64_t references;                        /* the program's own, not the driver's */
    bool is_counted;                            /* false for platforms and whole devices */
    bool is_used;                               /* a device that is in a context */
    bool is_revived; /* retained after it was forgotten, so only its references are known */
    cltape_id context;

    /* A device's platform, a queue's device, a kernel's program, an event's queue, or the mem
     * object whose storage it shares. */
    cltape_id owner;

    /* A platform's or a device's info, a context's devices, or a kernel's work-group info. */
    struct cltape_value info;
    struct cltape_arena arena;

    union {
        struct cltape_memory memory; /* also an allocation's */
        struct cltape_queue_state queue;
        struct cltape_program_state program;
        struct cltape_kernel_state kernel;
        cltape_id parent_device;
        uint64_t bytes_held; /* by the memory objects and allocations of a context */
        struct cltape_user_event_state user_event;
    };
};

struct cltape_ledger {
    GHashTable *held;     /* by id; devices and contexts stay after their release */
    GHashTable *releases; /* an id table of call numbers */
    GTree *allocations;   /* by address */
    GPtrArray *departing; /* released by the latest record, and about to be forgotten */
};

void cltape_ledger_init(struct cltape_ledger *ledger);
void cltape_ledger_release(struct cltape_ledger *ledger);

/* NULL if there is none with this id, or if the id is of another type. */
struct cltape_recorded_object *cltape_ledger_find(const struct cltape_ledger *ledger,
                                                  enum cltape_object_type type, cltape_id id);

/* The same, but one that is new starts with one reference. */
struct cltape_recorded_object *cltape_ledger_obtain(struct cltape_ledger *ledger,
                                                    enum cltape_object_type type, cltape_id id);

/* The call that dropped the program's last reference to it, or 0. */
uint64_t cltape_ledger_released_by(const struct cltape_ledger *ledger, cltape_id id);

/* The SVM or USM allocation that holds this address, or NULL. */
struct cltape_recorded_object *cltape_ledger_allocation_at(const struct cltape_ledger *ledger,
                                                           uint64_t address);

void cltape_ledger_describe_memory(struct cltape_ledger *ledger,
                                   const struct cltape_memory *memory);

/* Counts a new object in its context's bytes or its program's kernels, until it is released. */
void cltape_ledger_charge(struct cltape_ledger *ledger,
                          const struct cltape_recorded_object *object);

void cltape_ledger_add_reference(struct cltape_ledger *ledger, cltape_id id);
void cltape_ledger_drop_reference(struct cltape_ledger *ledger, cltape_id id, uint64_t call);
void cltape_ledger_forget_departing(struct cltape_ledger *ledger);

/* Those that are held, by type and then serial number. Free the array. */
GPtrArray *cltape_ledger_list(const struct cltape_ledger *ledger);
