/* Observers that deposit each output as this device gives it. */
#pragma once

#include "replayer/engine/core/observer.h"

/* Nothing is replaced with what was recorded, so the outputs are those of a run on this device.
 * With `keeps_unread`, it also deposits what unread.h describes. */
struct cltape_observer cltape_transcript(uint8_t fill, bool keeps_unread);

/* The replay goes as usual, but on memory with a known fill. Each output also gets its types: for
 * each byte the cltape_element that begins there, 0 within one, or PADDING if it counts for
 * nothing. */
struct cltape_observer cltape_typed_transcript(uint8_t fill);
