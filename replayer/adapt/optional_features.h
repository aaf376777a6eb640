/* Errors that mean "this device does not offer that", for what the preflight cannot check. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* For a call that failed here: the optional thing that it used and this device may lack, as a
 * sentence. NULL if it used only what every device must offer, or what this one says it does. */
const char *cltape_optional_feature_lacked(const struct cltape_engine *engine,
                                           const struct cltape_invocation *invocation);

/* The same for a call that failed when recorded, and the recorded device. */
const char *cltape_optional_feature_gained(const struct cltape_invocation *invocation);
