/* A driver that runs no kernel and never waits. Like a real one, it checks a call's numbers and
 * then follows its handles and pointers, so the sanitizers see any that is too small or stale.
 * It takes the place of the loader at link time. */
#pragma once

#include "format/call/value.h"

/* Sets what it says of its platform and device from here on. */
void null_driver_pose_as(const struct cltape_value *platform, const struct cltape_value *device);
