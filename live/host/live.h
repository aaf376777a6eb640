/* The host (quirks/host.h) in a live program.
 *
 *     calls.c      takes a call, finds its device, and hands it to the part that it concerns
 *     devices.c    reads the rules, and matches them when a device is first seen
 *     objects.c    follows the program's objects
 *     operations.c answers the actions' questions
 *     programs.c   finds a program's kernels
 *     binaries.c   keeps cached binaries from escaping a rule
 *     launches.c   gives a launch on the fallback device its place in the program's queue
 *     events.c     follows callbacks, and answers for the event of a moved launch
 *     answers.c    shows the program the limits and extensions that rules and --portable give
 *     host_ptr.c   keeps a buffer's host memory up to date once CL_MEM_USE_HOST_PTR is cleared
 *     lookups.c    stands between the program and extension functions
 *     notices.c    tells the user, and the recorder
 *
 * Under `cltape record` this layer is nearer to the program than the recorder. So the trace has the
 * calls as the rules made them, and needs no rule to repeat them.
 *
 * Any thread may call. No lock is held while a driver may wait or call back. */
#pragma once

#include "live/host/entry.h"
#include "quirks/host.h"
#include "recorder/portable/profile.h"

enum {
    CLTAPE_MOST_LIVE_DEVICES = 32 /* and the index of the fallback device, or of none */
};

struct cltape_live {
    struct cltape_live_entry entry;
    struct cltape_host host;
    union cltape_dispatch loader;
    bool has_stand_in; /* calls through `loader` come to this layer a second time */
    const struct cltape_recorder_access *recorder; /* NULL unless the program is recorded */
    struct cltape_portable_profile *profile;       /* or NULL */
    GPtrArray *rules;
};

extern struct cltape_live cltape_live;

/* The keys of the rules that give other binaries. */
#define CLTAPE_BINARY_KEYS (CLTAPE_COMPILER_KEYS & ~CLTAPE_KEY_BIT(unquote_includes))

/* calls.c */

/* Has all functions come to this host that rules with these keys concern. */
void cltape_live_want(uint64_t keys);

/* Marks this thread as making calls for the layer, or for the program. Returns the earlier mark. */
bool cltape_live_mark_thread(bool is_in_layer);

/* While calls are hidden, they are not recorded, and get the driver's true answers. */
void cltape_live_hide_calls(bool hides);

/* Works like cltape_info_ask, with a hidden call. */
struct cltape_value cltape_live_ask(struct cltape_arena *arena, enum cltape_function_id get,
                                    void *handle, cl_uint param_name);
uint64_t cltape_live_ask_number(enum cltape_function_id get, void *handle, cl_uint param_name);

#define CLTAPE_LIVE_ASK(arena, kind, ...) \
    cltape_live_ask(arena, CLTAPE_ID_clGet##kind##Info, __VA_ARGS__)
#define CLTAPE_LIVE_NUMBER(kind, ...) \
    cltape_live_ask_number(CLTAPE_ID_clGet##kind##Info, __VA_ARGS__)

/* devices.c */

struct cltape_live_device {
    cl_platform_id platform;
    struct cltape_value platform_info, device_info;
    struct cltape_value abilities; /* `device_info` as the rules override it */
    uint32_t cache_tag;            /* stands for the user's rules that change builds, or is 0 */
    struct cltape_arena arena;
};

extern struct cltape_live_device cltape_live_devices[CLTAPE_MOST_LIVE_DEVICES + 1];

void cltape_live_read_rules(void);

/* Loads the fallback's driver before the program's, if it brings a C++ library of its own. */
void cltape_live_preload_fallback_driver(void);

/* Returns the index of a device or of its root, or CLTAPE_MOST_LIVE_DEVICES if it has none. */
size_t cltape_live_device_index(cl_device_id handle);

/* Puts the rules of a new context's devices in force. Returns the first device with an action. */
size_t cltape_live_open_context(cl_context context);

/* Returns a platform's devices, as an array of cl_device_id. Unref it. */
GArray *cltape_live_list_devices(cl_platform_id platform);

/* objects.c */

/* A record is counted, since another thread may release its object at any time. */
typedef struct cltape_live_object {
    enum cltape_object_type type;
    void *handle;
    size_t device;
    unsigned references; /* the program's, to the object */

    cl_context context;
    cl_device_id queue_device;
    bool has_lost_flags; /* a rule has cleared some of a queue's */
    atomic_uint commands_begun, commands_ended;

    GPtrArray *kernels;                /* a program's interned names, and then NULL */
    struct cltape_live_object *origin; /* the program that gave its binaries, or NULL */
    bool is_binary, may_be_linked;

    const char *kernel_name; /* interned */
    GArray *arguments;
    bool has_exec_info;

    uint8_t *host_ptr; /* of a buffer that lost CL_MEM_USE_HOST_PTR, or NULL */
    GArray *mappings;
    bool is_host_write_only; /* and has lost that flag too */

    cl_command_type command_type; /* of a moved launch's event */
    _Atomic uint64_t nanoseconds;

    size_t size; /* of an allocation */
    bool is_usm;
} cltape_live_object;

extern const struct cltape_host_ops cltape_live_ops;

struct cltape_live_object *cltape_live_object_create(enum cltape_object_type type, size_t device);
void cltape_live_object_release(struct cltape_live_object *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_live_object, cltape_live_object_release)

/* Makes a record the one for a handle. */
void cltape_live_object_add(struct cltape_live_object *object, void *handle);

/* Returns the record of a handle, or NULL. Release it. */
struct cltape_live_object *cltape_live_object_find(const void *handle);

/* These follow what a call does to objects. A release is noted first, since another thread may get
 * the handle for a new object at once. */
void cltape_live_objects_before(const struct cltape_request *request);
void cltape_live_objects_after(const struct cltape_request *request);

/* Whether some command may wait for a user event. */
bool cltape_live_has_unset_events(void);
void cltape_live_note_user_event(cl_event event, bool is_set);

/* Returns the allocation that an address lies in, or NULL. Release it. */
struct cltape_live_object *cltape_live_allocation_find(const void *address);

/* Returns the records of a type. Unref the array. */
GPtrArray *cltape_live_objects_list(enum cltape_object_type type);

/* Returns the handles of the queues that the program holds. Unreffing the array releases them. */
GPtrArray *cltape_live_queues_retain(void);

struct cltape_live_argument {
    const struct cltape_function *setter; /* NULL if it was never set */
    size_t size;
    void *value;    /* a copy for clSetKernelArg, and otherwise the pointer itself */
    bool is_object; /* the value was the handle of a live object when it was set */
};

/* Returns a record that has the arguments which a kernel has now. */
struct cltape_live_object *cltape_live_kernel_copy(const struct cltape_live_object *kernel);

/* programs.c: these take the place of cltape_actions_apply. */
void cltape_live_create_program(struct cltape_request *request);
void cltape_live_build(struct cltape_request *request);

/* programs.c: adds the names of a built program's kernels to a record. */
void cltape_live_add_built_kernels(struct cltape_live_object *record, cl_program program);

/* programs.c: returns the keys of the rules that need a program's source. */
uint64_t cltape_live_build_keys(void);

/* binaries.c: sets the `origin` of a new program, or else may refuse the call. */
bool cltape_live_refuses_binaries(struct cltape_request *request);

/* binaries.c: the program builds a source or an IL. */
void cltape_live_note_source(void);

/* binaries.c: takes the place of cltape_actions_apply for clGetProgramInfo. */
void cltape_live_query_program(struct cltape_request *request);

/* launches.c: the host's `surround`. */
void cltape_live_surround(struct cltape_request *request, cltape_step step);

/* launches.c: whether this thread is making a launch on the fallback device. The second tells it
 * that the launch has failed there. */
bool cltape_live_is_falling_back(void);
void cltape_live_fail_fallback(void);

/* events.c: whether this thread may wait for commands. It must not in a driver's callback, or while
 * one may wait for a user event. */
bool cltape_live_may_wait(void);
cl_int cltape_live_set_event_callback(cl_event event, cl_int type, cltape_entry_point function,
                                      void *user_data);

/* events.c: corrects the command's type, or a time up to its start, if the event is a moved
 * launch's. */
void cltape_live_show_moved_launch(cl_event event, cl_uint query, void *answer);

/* answers.c: makes any query. */
uint64_t cltape_live_answer(const struct cltape_function *function, cltape_entry_point target,
                            uint64_t *words);

/* host_ptr.c: these take the place of cltape_actions_apply. The second is for maps and unmaps. */
void cltape_live_create_mem(struct cltape_request *request);
void cltape_live_map(struct cltape_request *request);

/* lookups.c: makes a call of clGetExtensionFunctionAddress or its kin. */
uint64_t cltape_live_look_up(const struct cltape_function *function, cltape_entry_point target,
                             uint64_t *words);

/* lookups.c: whether a rule names a function for `substitute`, or another of its extension. */
bool cltape_live_substitutes(const struct cltape_rule *rule,
                             const struct cltape_function *function);

/* notices.c: prints a line on standard error, unless it has done so before. */
void cltape_live_say(const char *format, ...) CLTAPE_PRINTF(1, 2);

/* notices.c: tells of the first thing that a rule does. */
void cltape_live_note_rule(const struct cltape_rule *rule, const char *deed);

/* notices.c: keeps a line to print at exit, if the rule has done nothing by then. It takes over
 * `why`, of which only the first counts unless the rule `matches`. */
void cltape_live_note_idle_rule(const struct cltape_rule *rule, char *why, bool matches);

/* notices.c: the host's `report`. */
void cltape_live_report(const struct cltape_request *request, enum cltape_notice kind,
                        const struct cltape_rule *rule, const char *text);
