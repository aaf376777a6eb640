/* A replay's report, as text and as JSON. */
#pragma once

#include "cli/cli.h"
#include "replayer/run/replay.h"

json_t *cltape_verdict_json(const char *trace, const struct cltape_replay *replay);
void cltape_verdict_print(const char *trace, const struct cltape_replay *replay);
void cltape_verdict_print_name(enum cltape_verdict verdict);
int cltape_verdict_status(enum cltape_verdict verdict);
