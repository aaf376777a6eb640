/* Kernels: their names and parameters, and the shared memory that a launch can reach. */
#pragma once

#include "format/call/sketch.h"
#include "recorder/capture/core/call.h"

struct cltape_kernel_parameter {
    enum {
        CLTAPE_MAY_BE_EITHER,
        CLTAPE_TAKES_OBJECT,
        CLTAPE_TAKES_VALUE
    } role;
    bool is_read_only; /* as declared, if the driver tells */
    enum cltape_summand summand;
    uint64_t address; /* the SVM pointer that it is set to, or 0 */
    void *mem;        /* or the handle */
};

/* Returns an argument of a handle's size as a handle, as bytes, or as both if the replay must
 * decide. Any other stays as it is. */
struct cltape_value cltape_kernels_classify_arg(struct cltape_capture *capture,
                                                struct cltape_value bytes);

void cltape_kernels_after_create(struct cltape_capture *capture);
void cltape_kernels_after_set_arg(struct cltape_capture *capture);
void cltape_kernels_after_set_exec_info(struct cltape_capture *capture);
void cltape_kernels_enqueue(struct cltape_capture *capture);
void cltape_kernels_after_launch(struct cltape_capture *capture);

/* What an argument of a handle's size stands for. */
struct cltape_arg_meaning {
    cltape_id object; /* or 0 */
    bool may_be_value;
};

/* `parameter` is NULL if nothing is known about it. */
struct cltape_arg_meaning
cltape_kernel_arg_classify(const struct cltape_kernel_parameter *parameter, uint64_t word);

static inline void cltape_kernel_parameter_set(struct cltape_kernel_parameter *parameter,
                                               uint64_t word, bool is_object)
{
    parameter->mem = is_object ? cltape_pointer(word) : NULL;
    parameter->address = is_object ? 0 : word;
}
