/* Calls of a function that the program has looked up would bypass the layer, so the program gets a
 * trampoline in its place. */
#pragma once

#include "recorder/capture/core/call.h"

void cltape_extensions_after_lookup(struct cltape_capture *capture);
