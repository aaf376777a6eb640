/* The names of OpenCL's constants, and of a trace's objects. */
#pragma once

#include "format/api/api.h"

/* The status of a function that has no error code and returned NULL. */
#define CLTAPE_NULL_RESULT INT32_MIN

/* An object's identity in a trace: its type, and a serial number from 1 within that type. A handle
 * that the driver hands out again gets a new one. 0 is no object. */
typedef uint64_t cltape_id;

enum {
    CLTAPE_ID_TYPE_BITS = 5
};

static inline cltape_id cltape_id_make(enum cltape_object_type type, uint64_t serial)
{
    return serial << CLTAPE_ID_TYPE_BITS | type;
}

static inline enum cltape_object_type cltape_id_type(cltape_id id)
{
    return (enum cltape_object_type)(id & ((1U << CLTAPE_ID_TYPE_BITS) - 1));
}

static inline uint64_t cltape_id_serial(cltape_id id)
{
    return id >> CLTAPE_ID_TYPE_BITS;
}

/* A short text, returned by value so that it needs no freeing. */
struct cltape_label {
    char text[56];
};

/* Returns the name of the group's constant that has exactly this value, or NULL. Pass negative
 * values sign-extended. */
const char *cltape_constant_name(enum cltape_group group, uint64_t value);

struct cltape_label cltape_status_label(int32_t status); /* "CL_INVALID_VALUE" */
struct cltape_label cltape_object_label(cltape_id id);   /* "mem#3" */
const char *cltape_object_type_name(enum cltape_object_type type);

/* Returns the error with which a driver refuses an invalid handle of this type. */
cl_int cltape_object_type_error(enum cltape_object_type type);
