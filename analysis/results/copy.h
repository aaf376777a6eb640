/* Copying runs from one results file to another. */
#pragma once

#include "analysis/results/sql.h"

/* Within a transaction on `to`, adds the runs that it lacks, with their traces and calls. A run is
 * known by its uid, so a file that is copied twice adds nothing. */
void cltape_runs_copy(struct cltape_error *cause, sqlite3 *from, sqlite3 *to);
