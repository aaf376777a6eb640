/* Tells where this device's OpenCL C differs from the recorded one's, so that a failed build or
 * another result is not blamed on the driver. `program` may be NULL. The caller frees each text. */
#pragma once

#include "model/programs/program_table.h"
#include "replayer/targets/pairing.h"

/* Returns what a failed build's log shows the compiler to lack, or NULL. */
char *cltape_dialect_explain(const struct cltape_pairing *pairing,
                             struct cltape_recorded_program *program, const char *log);

/* Whether the program's text mentions something that this compiler lacks. */
bool cltape_dialect_may_lack(const struct cltape_pairing *pairing,
                             struct cltape_recorded_program *program);

/* Returns why #if may select other code here than it did when recorded, or NULL. */
char *cltape_dialect_explain_other_code(const struct cltape_pairing *pairing,
                                        struct cltape_recorded_program *program);
