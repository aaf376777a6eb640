/* Prints how far a program was reduced, as text and as JSON, for `minimize` and `triage`. */
#pragma once

#include "analysis/minimizing/minimize.h"
#include "cli/cli.h"

/* Returns null if no reduction was asked for. */
json_t *cltape_reduction_code_json(const struct cltape_reduction *reduction);

/* Prints indented lines, or nothing. */
void cltape_reduction_print_code(const struct cltape_reduction *reduction);
