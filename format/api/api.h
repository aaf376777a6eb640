/* The API table: what each OpenCL function's parameters mean.
 *
 * Recording, replaying, dumping and indexing all interpret these descriptions. The numbers of
 * object types, kinds and groups are stored in traces, so new ones go at the end. */
#pragma once

#include "format/api/opencl.h"
#include "format/api/parameter_names.h"

#include <stdbool.h>
#include <stdint.h>

enum cltape_object_type {
    CLTAPE_NO_OBJECT,
    CLTAPE_PLATFORM,
    CLTAPE_DEVICE,
    CLTAPE_CONTEXT,
    CLTAPE_QUEUE,
    CLTAPE_MEM,
    CLTAPE_SAMPLER,
    CLTAPE_PROGRAM,
    CLTAPE_KERNEL,
    CLTAPE_EVENT,
    CLTAPE_COMMAND_BUFFER,
    CLTAPE_MUTABLE_COMMAND,
    CLTAPE_SEMAPHORE,
    CLTAPE_ALLOCATION, /* SVM or USM */
    CLTAPE_OBJECT_TYPE_COUNT
};

/* What a parameter or a result is. docs/format.md gives the values that each kind may take. */
enum cltape_kind {
    CLTAPE_KIND_NOTHING,
    CLTAPE_KIND_STATUS,
    CLTAPE_KIND_NUMBER,
    CLTAPE_KIND_SIGNED,
    CLTAPE_KIND_NUMBERS,
    CLTAPE_KIND_HANDLE,
    CLTAPE_KIND_HANDLES,
    CLTAPE_KIND_ADDRESS,
    CLTAPE_KIND_ADDRESSES,
    CLTAPE_KIND_BYTES,
    CLTAPE_KIND_BINARIES,
    CLTAPE_KIND_TEXT,
    CLTAPE_KIND_TEXTS,
    CLTAPE_KIND_PROPERTIES,
    CLTAPE_KIND_PARTITION,
    CLTAPE_KIND_IMAGE_DESC,
    CLTAPE_KIND_KERNEL_ARG,
    CLTAPE_KIND_CALLBACK,
    CLTAPE_KIND_OPAQUE,
    CLTAPE_KIND_ERRCODE,
    CLTAPE_KIND_OUT_NUMBER, /* this kind and all after it are outputs */
    CLTAPE_KIND_OUT_NUMBERS,
    CLTAPE_KIND_OUT_HANDLE,
    CLTAPE_KIND_OUT_HANDLES,
    CLTAPE_KIND_OUT_INFO,
    CLTAPE_KIND_OUT_COUNT, /* how many items the parameter before it has room for, or needs */
    CLTAPE_KIND_COUNT
};

/* The group of OpenCL constants from which a number takes its name. */
enum cltape_group {
    CLTAPE_GROUP_NONE,
    CLTAPE_GROUP_CONSTANT, /* all that are unique across OpenCL: queries, properties, formats */
    CLTAPE_GROUP_BOOL,
    CLTAPE_GROUP_ERROR,
    CLTAPE_GROUP_EXECUTION,
    CLTAPE_GROUP_DEVICE_TYPE, /* this group and all after it are bitfields */
    CLTAPE_GROUP_QUEUE_FLAGS,
    CLTAPE_GROUP_MEM_FLAGS,
    CLTAPE_GROUP_MAP_FLAGS,
    CLTAPE_GROUP_MIGRATION_FLAGS,
    CLTAPE_GROUP_COUNT
};

/* What a function does beyond passing its arguments. The recorder and the replayer each have a
 * table of hooks by operation. A "foreign" object is one that is shared with another API, such as
 * OpenGL. */
enum cltape_operation {
    CLTAPE_OP_UNKNOWN, /* described by a trace, but not by this build's table */
    CLTAPE_OP_PLAIN,
    CLTAPE_OP_ENUMERATE,
    CLTAPE_OP_QUERY,
    CLTAPE_OP_QUERY_FOREIGN,
    CLTAPE_OP_LOOKUP,
    CLTAPE_OP_RETAIN,
    CLTAPE_OP_RELEASE,
    CLTAPE_OP_CREATE_SUB_DEVICES,
    CLTAPE_OP_CREATE_CONTEXT,
    CLTAPE_OP_CREATE_QUEUE,
    CLTAPE_OP_SET_QUEUE_PROPERTY,
    CLTAPE_OP_CREATE_MEM,
    CLTAPE_OP_CREATE_FOREIGN,
    CLTAPE_OP_ALLOCATE,
    CLTAPE_OP_FREE,
    CLTAPE_OP_CREATE_PROGRAM,
    CLTAPE_OP_BUILD,
    CLTAPE_OP_CREATE_KERNEL,
    CLTAPE_OP_SET_ARG,
    CLTAPE_OP_SET_EXEC_INFO,
    CLTAPE_OP_CREATE_USER_EVENT,
    CLTAPE_OP_SET_USER_EVENT,
    CLTAPE_OP_SET_CALLBACK,
    CLTAPE_OP_WAIT,
    CLTAPE_OP_FINISH,
    CLTAPE_OP_COMMAND, /* enqueued, and changes no memory */
    CLTAPE_OP_MARKER,
    CLTAPE_OP_BARRIER,
    CLTAPE_OP_SIGNAL,
    CLTAPE_OP_READ,
    CLTAPE_OP_WRITE,
    CLTAPE_OP_COPY,
    CLTAPE_OP_MEMCPY,
    CLTAPE_OP_FILL,
    CLTAPE_OP_MAP,
    CLTAPE_OP_UNMAP,
    CLTAPE_OP_LAUNCH,
    CLTAPE_OP_NATIVE_KERNEL,
    CLTAPE_OP_RUN_COMMAND_BUFFER,
    CLTAPE_OP_ACQUIRE_FOREIGN,
    CLTAPE_OP_RELEASE_FOREIGN,
    CLTAPE_OP_COUNT
};

/* The ids of the dispatch table's functions come first, and equal their slots. */
enum cltape_function_id {
#define CLTAPE_ENTRY(identifier, ...) CLTAPE_ID_##identifier,
#include "format/api/table.def"
#undef CLTAPE_ENTRY
    CLTAPE_FUNCTION_COUNT
};

enum {
    CLTAPE_SLOT_COUNT = CLTAPE_ID_clGetKernelSuggestedLocalWorkSize + 1,
    CLTAPE_MAX_PARAMETERS = 16,
};

/* The address of a function of any type. */
typedef void (*cltape_entry_point)(void);

union cltape_dispatch {
    cl_icd_dispatch call;
    cltape_entry_point slots[CLTAPE_SLOT_COUNT];
};

struct cltape_parameter {
    const char *name;
    uint8_t kind;
    uint8_t detail;       /* a handle's object type, or a number's group */
    uint8_t width;        /* of a number, or of an array's items, in bytes */
    uint8_t length;       /* the cltape_parameter_name that holds an array's length, or none */
    uint8_t fixed_length; /* an array's length otherwise */
};

struct cltape_function {
    const char *name;
    enum cltape_function_id id; /* CLTAPE_FUNCTION_COUNT for an unknown function */
    enum cltape_operation operation;
    struct cltape_parameter result;
    size_t parameter_count;
    struct cltape_parameter parameters[CLTAPE_MAX_PARAMETERS];
    uint8_t positions[CLTAPE_PARAMETER_NAME_COUNT]; /* from 1; 0 where it has no such parameter */

    /* Calls `target`, which has this function's signature. Each argument is one word. */
    uint64_t (*invoke)(cltape_entry_point target, const uint64_t *words);
};

extern const struct cltape_function cltape_functions[CLTAPE_FUNCTION_COUNT];

/* Returns a parameter's index, or -1: CLTAPE_POSITION(function, event_wait_list). */
#define CLTAPE_POSITION(function, name) ((int)(function)->positions[CLTAPE_ARG_##name] - 1)
#define CLTAPE_HAS(function, name) (CLTAPE_POSITION(function, name) >= 0)

/* Returns the newest revision of the function with this name, or NULL. */
const struct cltape_function *cltape_function_find(const char *name);

/* Returns a pointer that stays valid after the reader is closed. A function that only the trace
 * describes is freed with its reader, so it becomes a static "unknown function". */
const struct cltape_function *cltape_function_lasting(const struct cltape_function *function);

/* Returns the entry for the function's previous signature, or NULL if it never had another. */
const struct cltape_function *cltape_function_older(const struct cltape_function *function);

/* Returns the revision of `newest` that goes with this version of cl_khr_command_buffer. */
const struct cltape_function *cltape_function_revision(const struct cltape_function *newest,
                                                       cl_version command_buffers);

/* Whether the function puts a command into a queue. */
static inline bool cltape_function_enqueues(const struct cltape_function *function)
{
    return CLTAPE_HAS(function, num_events_in_wait_list) ||
           function->operation == CLTAPE_OP_MARKER || function->operation == CLTAPE_OP_BARRIER;
}

/* Whether a command that waits for a user event can be enqueued again in a trace that begins
 * meanwhile. */
static inline bool cltape_function_may_span_cut(const struct cltape_function *function)
{
    enum cltape_operation operation = function->operation;
    return operation == CLTAPE_OP_MARKER || operation == CLTAPE_OP_BARRIER ||
           operation == CLTAPE_OP_LAUNCH ||
           (operation >= CLTAPE_OP_READ && operation <= CLTAPE_OP_FILL);
}

static inline bool cltape_parameter_is_output(const struct cltape_parameter *parameter)
{
    return parameter->kind >= CLTAPE_KIND_OUT_NUMBER;
}

/* Converts an address from dlsym or clGetExtensionFunctionAddress to a function pointer. */
static inline cltape_entry_point cltape_entry_point_of(const void *address)
{
    return (cltape_entry_point)(uintptr_t)address;
}

static inline void *cltape_pointer(uint64_t word)
{
    return (void *)(uintptr_t)word;
}
