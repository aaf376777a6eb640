/* What --sources does in the commands that have a session, and its part of their reports. */
#pragma once

#include "analysis/session.h"
#include "cli/cli.h"

/* Calls `body` with the session as it is for the tree's code, and returns its status. A command
 * that judges the recording keeps the recorded trace, and any other gets the rewritten one. */
int cltape_sources_run(struct cltape_session *session, const char *folder, bool judges_recording,
                       int (*body)(struct cltape_session *session, char **operands),
                       char **operands);

json_t *cltape_sources_json(const struct cltape_source_changes *changes); /* null for NULL */
