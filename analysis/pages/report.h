/* One page about a replay, to attach to a bug. */
#pragma once

#include "analysis/session.h"

/* Replays the session's trace. Gives the page and sets `*replay`; or gives NULL if the session
 * fails. */
GString *cltape_report_create(struct cltape_session *session,
                              const struct cltape_opened_target *opened,
                              struct cltape_replay **replay);
