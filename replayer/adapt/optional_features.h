/* Recognises the errors that mean "this device does not offer that", where the preflight could not
 * know it beforehand. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Returns a sentence on the optional feature that a failed call used, and that this device may
 * lack. It returns NULL if the call used only what every device must offer, or what this one says
 * it does. */
const char *cltape_optional_feature_lacked(const struct cltape_engine *engine,
                                           const struct cltape_invocation *invocation);

/* Returns such a sentence on the recorded device, for a call that failed only when recorded. */
const char *cltape_optional_feature_gained(const struct cltape_invocation *invocation);
