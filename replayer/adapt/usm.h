/* Intel's unified shared memory on a device that has only SVM. */
#pragma once

#include "replayer/adapt/request.h"

/* The kind of SVM that an allocating function comes to. */
enum cltape_feature cltape_usm_feature(const struct cltape_function *function);

void cltape_usm_allocate(struct cltape_request *request);
void cltape_usm_free_when_idle(struct cltape_request *request);
void cltape_usm_set_bytes(struct cltape_request *request);

/* Makes clSetKernelExecInfo, whether or not it is about USM. */
void cltape_usm_set_exec_info(struct cltape_request *request);

/* Before a launch: SVM has no way to say "any allocation", so they are all listed. */
void cltape_usm_declare_pointees(const struct cltape_request *request);
