/* Equivalents that are made of older and plainer calls. */
#pragma once

#include "replayer/adapt/request.h"
#include "replayer/engine/operations/parameters.h"

void cltape_older_queue(struct cltape_request *request);
void cltape_older_sampler(struct cltape_request *request);
void cltape_older_clone(struct cltape_request *request);
void cltape_older_fill(struct cltape_request *request);

/* A rectangle, a row at a time. */
void cltape_older_rows(struct cltape_request *request);

/* Fails, so that the whole device stands in for its parts. */
void cltape_older_partition(struct cltape_request *request);

/* Gives the value of a parameter to another kernel. */
cl_int cltape_parameter_set_again(struct cltape_engine *engine, cl_kernel kernel, cl_uint index,
                                  const struct cltape_kernel_arg *parameter);

/* A new kernel like the request's, with the same arguments. */
cl_kernel cltape_kernel_remake(const struct cltape_request *request, cl_int *status);
