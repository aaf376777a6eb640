/* Kernels: what each parameter takes, and what it was last given. */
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
    const char *type;           /* interned: its name or its declaration; or NULL */
    const char *declared_shape; /* of what it points to; NULL for bytes, or if unknown */

    const struct cltape_function *setter; /* NULL until it is set */
    struct cltape_memory_ref argument;    /* empty unless it is memory */
    enum cltape_object_type object_type;  /* of a handle */
    size_t size;
    bool has_value; /* local memory has none */
    uint64_t word;  /* a pointer, or a value that fits */
    GBytes *bytes;  /* a longer one */
};

/* Gives a copy of a kernel's parameters with their arguments. Unref it. */
GArray *cltape_parameters_copy(const struct cltape_object *kernel);

/* It gives NULL past the last one, and for a NULL kernel. */
struct cltape_kernel_arg *cltape_parameter_at(const struct cltape_object *kernel, uint64_t index);

/* Tells whether a launch may change the memory that it was given. */
bool cltape_parameter_writes(const struct cltape_kernel_arg *parameter);

/* Gives a kernel's name, or else its label. The text is interned. */
const char *cltape_kernel_name(const struct cltape_object *kernel);

/* Gives the facts about a kernel, or NULL unless they have as many parameters as it does. */
const struct cltape_kernel_facts *cltape_kernel_facts(const struct cltape_object *kernel);
