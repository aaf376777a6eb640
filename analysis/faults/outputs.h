/* A difference that shows only in what the program read, when no command is awaited or corrected.
 */
#pragma once

#include "analysis/faults/diff.h"

/* Leaves `found` as it is if the outputs agree. False if the hunt fails. */
bool cltape_compare_outputs(struct cltape_hunt *hunt, struct cltape_pair pair, bool is_exact,
                            struct cltape_divergence *found);
