/* --any-local-size: shrinks the work-groups of a launch until the device takes them. */
#pragma once

#include "replayer/adapt/host.h"

/* Makes a launch that has a local size, with the largest one that fits. A later difference proves
 * nothing if the size changed and the kernel's code may depend on it. */
void cltape_local_size_launch(struct cltape_request *request);
