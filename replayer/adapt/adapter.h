/* The adaptation stage. It lies between the engine and the driver, and makes the stand-in device
 * take calls as the recorded one did. All that it changes is listed in the findings. */
#pragma once

#include "replayer/adapt/request.h"

/* Lists what holds from the start: the devices that stand in, and rules that warn or set limits. */
void cltape_adapter_begin(struct cltape_engine *engine);

/* For a call whose arguments the recorded driver took. */
void cltape_adapter_call(struct cltape_request *request);
