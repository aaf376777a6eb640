/* Puts all threads' calls and data into one sequence of statements, in the order of a replay. */
#pragma once

#include "analysis/export/listing.h"

/* Reads the trace twice: first for what the statements must know in advance. */
bool cltape_sequence_write(struct cltape_listing *listing);
