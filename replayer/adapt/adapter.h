/* The adaptation stage. It lies between the engine and the driver, and makes the stand-in device
 * take calls as the recorded one did. All that it changes is listed in the findings. */
#pragma once

#include "replayer/engine/core/adapter.h"

extern const struct cltape_adapter cltape_adaptation;

/* For a call whose arguments the recorded driver took. */
void cltape_adapter_call(struct cltape_request *request);
