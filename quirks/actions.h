/* Applies a device's rules to one call. This is the one entry point that a host needs.
 *
 * A request passes the host's `prepare`, then the actions for its kind of call, and then the host's
 * `send`, which ends in its route: the driver's function or an equivalent. Limits and extensions
 * act on no call; they are in the device info that cltape_quirks_override gives the host. */
#pragma once

#include "quirks/host.h"

/* Makes the call, and sets the request's status and result. Its arguments must be valid, because
 * actions follow their pointers. */
void cltape_actions_apply(struct cltape_request *request);
