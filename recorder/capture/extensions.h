/* A function that the program looks up would lead past the layer, so it gets a trampoline instead.
 */
#pragma once

#include "recorder/capture/capture.h"

void cltape_extensions_after_lookup(struct cltape_capture *capture);
