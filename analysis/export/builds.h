/* An exported program's sources, binaries and included files. */
#pragma once

#include "analysis/export/listing.h"

/* Writes the files of a CREATE_PROGRAM call, and makes its statement read them. */
void cltape_builds_pass_program(struct cltape_listing *listing, struct cltape_statement *statement);

/* Writes the included files of a BUILD call, which will have no callback. Returns true if the
 * program has entered their folder, and must leave it after the call. */
bool cltape_builds_prepare(struct cltape_listing *listing, struct cltape_statement *statement);

/* Writes the statements that replace a query of CL_PROGRAM_BINARIES. */
void cltape_builds_fetch(struct cltape_listing *listing, cltape_id program);
