/* The parts of a target that pick devices. */
#pragma once

#include "replayer/targets/device_list.h"

/* Sets `is_selected` on each device that has one of the given numbers, one of the given types and
 * all of the given names. False if none has. */
bool cltape_selectors_apply(const GPtrArray *selectors, const GPtrArray *devices);
