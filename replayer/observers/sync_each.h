/* An observer that waits for each command before the next call, so that a crash or a hang is
 * noticed at the command that causes it. */
#pragma once

#include "replayer/engine/core/observer.h"

/* The function in which a plain replay died is not used for waiting, since it may be the cause. */
struct cltape_observer cltape_sync_each(const char *suspect_function);

/* For other observers: waits for all commands, with as much time as the whole program took. False
 * if a gate holds some back. */
bool cltape_sync_each_await(struct cltape_engine *engine);
