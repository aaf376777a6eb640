/* An observer that ends the replay before a command, and deposits the contents of all that the
 * command can reach. */
#pragma once

#include "replayer/engine/core/observer.h"

struct cltape_observer cltape_snapshot(uint64_t call);
