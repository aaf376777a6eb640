/* Words of CL_MEM_USE_HOST_PTR memory that changed while commands could write them and the host was
 * not waiting. Either side may have written them, so a replay looks whether its commands do. */
#pragma once

#include "format/call/record.h"
#include "recorder/capture/memory/baseline.h"

/* Adds the words that differ from the baseline's copy to `words`, up to a limit. Use it while
 * commands can write the memory and the host is not waiting, so that either may have changed them.
 * Successive calls must go upwards. */
void cltape_baseline_find_contested(struct cltape_buffer *words,
                                    const struct cltape_baseline *baseline, uint64_t begin,
                                    uint64_t end);

/* Sends those words as a CONTESTED record, from which a replay can see whether its commands write
 * them, and releases the buffer. Words that have changed again are the commands' and are left
 * out. */
void cltape_baseline_send_contested(struct cltape_buffer *words,
                                    const struct cltape_baseline *baseline, cltape_id object);
