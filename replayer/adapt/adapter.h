/* Adaptation lies between the engine and the driver, and makes the target's devices take calls as
 * the recorded ones did. All that it changes is listed in the findings.
 *
 * What rules ask for, and the equivalents of missing functions, are in quirks/, which a live
 * program can use too. This folder is their host, and adds what only a replay does:
 *
 *     before the first call    preflight
 *     before the rules act     properties; the options that this compiler lacks (compilation)
 *     around each command      view_copies
 *     after the rules act      the user's options and rebuilt binaries (compilation); local_size
 *     when a status differs    limits tells whether that is a fault
 */
#pragma once

#include "replayer/engine/core/adapter.h"

extern const struct cltape_adapter cltape_adaptation;
