/* Prints what a check has found, as text and as JSON. The reports of other commands use its parts.
 */
#pragma once

#include "analysis/check/result.h"
#include "cli/cli.h"

/* Returns an object with `findings`, `unchecked` and `coverage`, or null for NULL. */
json_t *cltape_check_json(const struct cltape_check *check);

/* Prints each fault and remark in a few lines, and nothing if there is none. */
void cltape_check_print_faults(const struct cltape_check *check);

/* Prints each reason for leaving something unchecked, with the kernels that it concerns. */
void cltape_check_print_unchecked(const struct cltape_check *check);

/* Prints how much was checked. */
void cltape_check_print_coverage(const struct cltape_check *check);

/* These are for the check of a launch that differs, which may be NULL. The first begins a report if
 * the program has a fault there. Otherwise the second says how far it was cleared. */
void cltape_check_print_blame(const struct cltape_check *check);
void cltape_check_print_outcome(const struct cltape_check *check);
