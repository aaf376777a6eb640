/* Where this device's OpenCL C is not the recorded one's. `program` may be NULL. Free the texts. */
#pragma once

#include "model/programs/program_table.h"
#include "replayer/targets/pairing.h"

/* What a failed build's log shows the compiler to lack, or NULL. */
char *cltape_dialect_explain(const struct cltape_pairing *pairing,
                             struct cltape_recorded_program *program, const char *log);

/* Whether a build might fail so. */
bool cltape_dialect_may_lack(const struct cltape_pairing *pairing,
                             struct cltape_recorded_program *program);

/* Why other code may be compiled here than was when recorded, or NULL. */
char *cltape_dialect_doubt(const struct cltape_pairing *pairing,
                           struct cltape_recorded_program *program);
