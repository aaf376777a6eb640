/* Build options by which a trace could make a compiler load a library, run a program or write a
 * file. They are kept from the driver with or without a sandbox. */
#pragma once

#include "replayer/engine/engine.h"

/* Drops them. False, with the replay refused, if that is not allowed or leaves another. */
bool cltape_hazards_remove(struct cltape_engine *engine, GString *options);

bool cltape_options_are_hazardous(const char *options);
