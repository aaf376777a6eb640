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

/* Returns the argument at `index`, which may be FIRST_WRITABLE_ARGUMENT, or NULL if it is not
 * memory. */
const struct argument *arguments_find(cl_kernel kernel, size_t index);

/* These track USM, whose functions are not in the dispatch table. The first returns `pointer`. */
typedef cl_int (*pointer_setter)(cl_kernel kernel, cl_uint index, const void *pointer);
void *arguments_note_allocation(void *pointer, size_t size, cl_svm_mem_flags flags);
cl_int arguments_set_pointer(pointer_setter set, cl_kernel kernel, cl_uint index,
                             const void *pointer);
