/* One page about a replay, to attach to a bug. */
#pragma once

#include "analysis/faults/hunt.h"

/* Replays the hunt's trace. Gives the page and sets `*replay`; or gives NULL if the hunt fails. */
GString *cltape_report_create(struct cltape_hunt *hunt, const struct cltape_venue *venue,
                              struct cltape_replay **replay);
