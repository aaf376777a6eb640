/* Writes outputs to files, for --dump-outputs. */
#pragma once

#include "common/output_folder.h"
#include "replayer/engine/checks/spans.h"

/* As the driver delivered it and, if that differs, as it was recorded. `start` is at its start. */
void cltape_dump_output(const struct cltape_spans *start, struct cltape_site site);

/* Copies an output's recorded bytes, unless `expected` is NULL, and its actual ones, each to its
 * packed offset. With `hides_holes`, bytes that nothing wrote are the recorded ones in both. */
bool cltape_output_gather(const struct cltape_spans *start, uint8_t *expected, uint8_t *actual,
                          bool hides_holes);

/* Call it when the last worker has ended. A worker may write anything into `draft`, so `folder`
 * gets only ordinary files that are named like dumps. */
bool cltape_dumps_commit(const struct cltape_cleaner *draft, const char *folder,
                         struct cltape_error *error);
