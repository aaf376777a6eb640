/* An exported program's sources, binaries and included files. */
#pragma once

#include "analysis/export/listing.h"

struct cltape_build_model *cltape_build_model_create(void);
void cltape_build_model_destroy(struct cltape_build_model *model);

/* Takes every record, in a pass before the first statement is written. */
void cltape_builds_learn(struct cltape_listing *listing);

/* For a CREATE_PROGRAM call. */
void cltape_builds_pass_program(struct cltape_listing *listing, struct cltape_statement *statement);

/* For a BUILD call, which will have no callback. True if it has entered a folder of included files.
 */
bool cltape_builds_prepare(struct cltape_listing *listing, struct cltape_statement *statement);

/* Stands for a query of CL_PROGRAM_BINARIES. */
void cltape_builds_fetch(struct cltape_listing *listing, cltape_id program);
