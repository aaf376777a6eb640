/* The properties and flags of new contexts, queues and memory. */
#pragma once

#include "replayer/adapt/host.h"

/* Drops those that this device does not know. */
void cltape_properties_drop_unknown(struct cltape_request *request);
