/* Equivalents that are made of older and plainer calls. */
#pragma once

#include "replayer/adapt/request.h"

void cltape_older_queue(struct cltape_request *request);
void cltape_older_sampler(struct cltape_request *request);
void cltape_older_clone(struct cltape_request *request);
void cltape_older_fill(struct cltape_request *request);

/* A rectangle, a row at a time. */
void cltape_older_rows(struct cltape_request *request);

/* Fails, so that the whole device stands in for its parts. */
void cltape_older_partition(struct cltape_request *request);
