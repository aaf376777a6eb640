/* A kernel's parameters: what each takes, and what it was last given. */
#pragma once

#include "replayer/engine/core/invocation.h"
#include "replayer/engine/operations/memory_refs.h"

enum cltape_arg_role {
    CLTAPE_ARG_ROLE_UNKNOWN,
    CLTAPE_ARG_ROLE_OBJECT,
    CLTAPE_ARG_ROLE_VALUE,
};

struct cltape_kernel_arg {
    enum cltape_arg_role role;
    bool is_described; /* by a driver */
    bool is_read_only;
    const char *type; /* interned: its name or its declaration; or NULL */
    bool knows_casts;
    unsigned casts; /* as cltape_shape_casts gives them */

    const struct cltape_function *setter; /* NULL until it is set */
    struct cltape_memory_ref argument;    /* empty unless it is memory */
    enum cltape_object_type object_type;  /* of a handle */
    size_t size;
    bool has_value; /* local memory has none */
    uint64_t word;  /* a pointer, or a value that fits */
    GBytes *bytes;  /* a longer one */
};

/* Gives a kernel its parameters, from the list in its KERNEL record. */
void cltape_parameters_declare(struct cltape_object *kernel, const struct cltape_value *infos);

/* Fills in what the recorded driver did not tell: from this one, or else from the source. */
void cltape_parameters_complete(const struct cltape_engine *engine, struct cltape_object *kernel);

/* Gives a copy of a kernel's parameters with their arguments. Unref it. */
GArray *cltape_parameters_copy(const struct cltape_object *kernel);

/* It gives NULL past the last one, and for a NULL kernel. */
struct cltape_kernel_arg *cltape_parameter_at(const struct cltape_object *kernel, uint64_t index);

/* Decides what an argument is whose bytes were also the handle of `object`. To find out, it may set
 * the kernel's argument to something else. */
bool cltape_parameter_takes_object(const struct cltape_engine *engine, struct cltape_object *kernel,
                                   cl_uint index, const struct cltape_object *object);

/* Keeps the value that a call has set. */
void cltape_parameter_keep(struct cltape_kernel_arg *parameter,
                           const struct cltape_invocation *call);

/* Tells whether a launch may change the memory that it was given. */
bool cltape_parameter_writes(const struct cltape_kernel_arg *parameter);
