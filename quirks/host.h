/* The host is the code in which rule actions run: the replayer, or a layer in a live program. It
 * follows the program's objects, and answers the questions below. The actions know nothing else
 * about it, so a rule means the same in every host.
 *
 * A host fills in a cltape_host, and passes each call to cltape_actions_apply. Any thread may do
 * so, as far as OpenCL allows. An action may write to a request's list of properties, so that must
 * be the host's copy. tests/actions/actions_test.c has a complete small host. */
#pragma once

#include "common/driver_memory.h"
#include "quirks/matching.h"
#include "quirks/request.h"

#include <stdatomic.h>

struct cltape_host_program {
    struct cltape_label name;
    const char *const *kernels; /* their names, and then NULL */
    const void *origin; /* the program that gave the binaries which it is made from, or NULL */
    bool is_editable;   /* rules may change its options and its source */
    bool may_be_linked; /* into a program with other kernels than `kernels` */
};

struct cltape_host_kernel {
    const char *name;
    bool has_exec_info; /* it may follow pointers that are not among its arguments */
};

/* What a kernel's parameter was last set to. */
struct cltape_host_argument {
    const struct cltape_function *setter; /* NULL if it was never set */
    size_t size;                          /* this and `value` are as the setter got them */
    const void *value;
    enum cltape_object_type object_type; /* if the value is a handle */
    struct cltape_driver_memory memory;  /* the mem object, or the allocation that it points into */
    bool is_freed;                       /* that memory no longer exists */
};

/* What an action has to tell the user. */
enum cltape_notice {
    CLTAPE_NOTICE_ACTION,  /* a call was changed, added or replaced */
    CLTAPE_NOTICE_EDIT,    /* the options or the source of the request's program were changed */
    CLTAPE_NOTICE_NOTE,    /* a rule could not act, and the call goes on as it is */
    CLTAPE_NOTICE_RISK,    /* from here on, results may differ through no fault of the driver's */
    CLTAPE_NOTICE_FAILURE, /* the call could not be made */
};

struct cltape_host_ops {
    /* Returns the driver's entry point, or NULL if the device lacks the function. */
    cltape_entry_point (*find_function)(struct cltape_host *host, size_t device,
                                        const struct cltape_function *function);

    /* Makes a call once the rules have changed it. A host that adapts nothing itself names
     * cltape_route_follow here. */
    cltape_step send;

    /* Tells the user what happened to a request. `rule` is NULL if none asked for it. */
    void (*report)(const struct cltape_request *request, enum cltape_notice kind,
                   const struct cltape_rule *rule, const char *text);

    /* These take a request's records. The third returns false past the last parameter. */
    struct cltape_host_program (*describe_program)(const void *program);
    struct cltape_host_kernel (*describe_kernel)(const void *kernel);
    bool (*get_argument)(const void *kernel, cl_uint index, struct cltape_host_argument *argument);

    /* Returns a record for `handle` that keeps the arguments which `kernel` has now. */
    void *(*copy_kernel)(const void *kernel, cl_kernel handle);
    void (*free_kernel)(void *copy);

    /* Adds the addresses of a context's live SVM and USM allocations to an array. */
    void (*list_allocations)(struct cltape_host *host, cl_context context, GPtrArray *addresses);

    /* Returns NULL for a program that is built. Otherwise it returns ": " and the first error in
     * its log, or "". The caller frees it. */
    char *(*explain_build)(struct cltape_host *host, cl_program program);

    /* Is called before an action waits for a device. It returns false if some command waits for a
     * user event, since the wait might then never end. */
    bool (*may_wait)(struct cltape_host *host);

    /* Waits for the commands of all queues, as far as that is safe. Returns true if none is left.
     */
    bool (*finish_queues)(struct cltape_host *host);

    /* Makes the host's own changes to a request, before the rules make theirs. It may be NULL. */
    cltape_step prepare;

    /* Calls `step` with each command, and may add commands before and after. It may be NULL. */
    void (*surround)(struct cltape_request *request, cltape_step step);
};

/* How a function is reached on one device: see routes.h. */
struct cltape_route {
    atomic_bool is_known;
    cltape_entry_point entry_point;             /* NULL unless the driver's own is used */
    const struct cltape_equivalent *equivalent; /* used otherwise; NULL if there is none */
    const struct cltape_rule *rule;             /* that asked for the equivalent, or NULL */
};

struct cltape_host_device {
    cl_device_id handle;
    struct cltape_quirks quirks;

    /* The actions' own state, which starts as zeros. */
    struct cltape_route routes[CLTAPE_FUNCTION_COUNT];
    GHashTable *launch_rules; /* by kernel name */
};

struct cltape_host {
    const struct cltape_host_ops *ops;
    const cl_icd_dispatch *cl; /* for the calls that actions add */
    struct cltape_host_device *devices;
    size_t device_count;
    atomic_bool has_fallback;     /* devices[device_count] is then the fallback device */
    const char *scratch;          /* a folder for temporary files */
    const GString *applied_edits; /* see cltape_rule_is_applied; may be NULL */
    const bool *uses_function;    /* by function id: whether the program may call it */
    bool fills_in_for_functions;  /* a function that a device lacks gets an equivalent, unasked */

    /* The actions' own state, which starts as zeros. */
    GHashTable *launch_counts; /* by rule */
    struct cltape_fallback *fallback;
};

/* Keeps other threads from the actions' own state, until the end of the block. */
extern GRecMutex cltape_actions_lock;
#define CLTAPE_LOCK_ACTIONS() \
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&cltape_actions_lock)

static inline const struct cltape_quirks *
cltape_request_quirks(const struct cltape_request *request)
{
    return &request->host->devices[request->device].quirks;
}

static inline bool cltape_request_is_for_fallback(const struct cltape_request *request)
{
    return request->device == request->host->device_count;
}

/* Formats a text and passes it to the host's `report`. */
void cltape_request_report(const struct cltape_request *request, enum cltape_notice kind,
                           const struct cltape_rule *rule, const char *format, ...)
    CLTAPE_PRINTF(4, 5);

/* Makes a call as the device's rules want it, and sets its status and result. The arguments must be
 * valid, because actions follow their pointers.
 *
 * The request passes the host's `prepare`, the actions for its kind of call, and the host's `send`,
 * which ends in its route. Limits and extensions act on no call: cltape_quirks_override puts them
 * into the device's info. */
void cltape_actions_apply(struct cltape_request *request);
