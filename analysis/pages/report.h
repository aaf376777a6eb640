/* Writes one HTML page about a replay, to attach to a bug. */
#pragma once

#include "analysis/session.h"

/* Replays the session's trace, sets `*replay`, and returns the page. Returns NULL if the session
 * fails. The caller frees both. */
GString *cltape_report_create(struct cltape_session *session,
                              const struct cltape_opened_target *opened,
                              struct cltape_replay **replay);
