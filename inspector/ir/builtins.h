/* What the functions do that a module only declares: OpenCL's built-ins, LLVM's intrinsics, and
 * the instructions of SPIR-V that llvm-spirv has no OpenCL name for. */
#pragma once

#include "inspector/ir/values.h"

enum cltape_ir_role {
    CLTAPE_IR_UNKNOWN, /* may do anything with the memory that its arguments lead to */
    CLTAPE_IR_PURE,    /* touches no memory, like the next four */
    CLTAPE_IR_SELECT,
    CLTAPE_IR_CONVERT,
    CLTAPE_IR_SAMPLER,
    CLTAPE_IR_BARRIER,
    CLTAPE_IR_SECOND_REAL, /* stores a second result through its last argument */
    CLTAPE_IR_SECOND_INT,
    CLTAPE_IR_VLOAD,
    CLTAPE_IR_VSTORE,
    CLTAPE_IR_MEMCPY,
    CLTAPE_IR_MEMSET,
    CLTAPE_IR_ASYNC_COPY,
    CLTAPE_IR_BLOCK_READ,
    CLTAPE_IR_BLOCK_WRITE,
    CLTAPE_IR_READ_IMAGE,
    CLTAPE_IR_WRITE_IMAGE,
    CLTAPE_IR_READ_PIPE,
    CLTAPE_IR_WRITE_PIPE,
    CLTAPE_IR_USE_PIPE,
    CLTAPE_IR_ATOMIC_INIT,
    CLTAPE_IR_ATOMIC_LOAD,
    CLTAPE_IR_ATOMIC_ADD, /* or subtract */
    CLTAPE_IR_ATOMIC_AND,
    CLTAPE_IR_ATOMIC_OR,
    CLTAPE_IR_ATOMIC_XOR,
    CLTAPE_IR_ATOMIC_MIN,
    CLTAPE_IR_ATOMIC_MAX,
    CLTAPE_IR_ATOMIC_STORE,
    CLTAPE_IR_ATOMIC_XCHG,
    CLTAPE_IR_ATOMIC_CMPXCHG,
};

struct cltape_ir_builtin {
    const char *patterns; /* for its names, with a space between two */
    enum cltape_ir_role role;
    unsigned least_arguments;
    unsigned freedoms;
    unsigned real_freedoms; /* that it adds if it takes or gives real numbers */
};

/* Takes a call of anything but a function that the module defines. */
const struct cltape_ir_builtin *cltape_ir_find_builtin(LLVMValueRef call);

/* Returns a function's name without the types of its parameters. Free it. */
char *cltape_ir_demangle(const char *symbol);
