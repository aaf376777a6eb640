/* Words of CL_MEM_USE_HOST_PTR memory that changed while commands could write them and the host was
 * not waiting. Either side may have written them, so a replay looks whether its commands do. */
#pragma once

#include "format/call/record.h"
#include "recorder/capture/memory/baseline.h"

/* Adds changed words between two readable addresses, as far as there is room. Successive calls must
 * go upwards. It needs a baseline with a copy. */
void cltape_suspects_find(struct cltape_buffer *suspects, const struct cltape_baseline *baseline,
                          uint64_t begin, uint64_t end);

/* Sends them as CONTESTED, and releases them. Those that have changed again are the commands'. */
void cltape_suspects_send(struct cltape_buffer *suspects, const struct cltape_baseline *baseline,
                          cltape_id object);
