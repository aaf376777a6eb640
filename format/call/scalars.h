/* OpenCL C's built-in scalar and vector types, by the names that drivers give for parameters. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum cltape_scalar_class {
    CLTAPE_SCALAR_UNSIGNED,
    CLTAPE_SCALAR_SIGNED,
    CLTAPE_SCALAR_REAL
};

struct cltape_scalar_type {
    enum cltape_scalar_class class;
    size_t width; /* in bytes */
    size_t lanes; /* as stored: a float3 has 4 */
};

/* Returns false for any other name, such as that of a structure or a pointer. */
bool cltape_scalar_type_find(const char *name, struct cltape_scalar_type *type);
