/* The memory that a kernel's arguments refer to, which OpenCL has no query for. */
#pragma once

#include "opencl.h"

/* A memory object, an SVM pointer, or neither. */
struct argument {
    cl_mem memory;
    void *svm;
    size_t svm_size; /* from `svm` to the end of its allocation */
    bool read_only;
};

/* Argument `index`, which may be FIRST_WRITABLE_ARGUMENT, or NULL if it is not memory. */
const struct argument *arguments_find(cl_kernel kernel, size_t index);
