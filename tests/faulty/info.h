/* Answering clGet*Info queries. */
#pragma once

#include "opencl.h"

/* The last three parameters of every query. */
struct reply {
    size_t capacity;
    void *value;
    size_t *size;
};

cl_int reply_bytes(struct reply reply, const void *bytes, size_t size);
cl_int reply_string(struct reply reply, const char *string);

#define REPLY_VALUE(reply, type, value) reply_bytes(reply, &(type){value}, sizeof(type))
