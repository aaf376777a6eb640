/* The properties and flags of new contexts, queues and memory: those that the device does not know,
 * or that a rule clears, are dropped. */
#pragma once

#include "replayer/adapt/request.h"

void cltape_properties_amend(struct cltape_request *request);

/* A value from the request's property list. */
uint64_t cltape_property_or(const struct cltape_request *request, uint64_t name,
                            uint64_t otherwise);
