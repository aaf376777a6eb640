/* Runs one launch on the fallback device, with its memory carried there and back. */
#pragma once

#include "replayer/adapt/request.h"

void cltape_fallback_launch(struct cltape_request *request);
