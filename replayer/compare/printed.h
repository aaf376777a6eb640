/* Compares what kernels printed with printf in two runs.
 *
 * Work-items print in any order, so two texts are alike if they have the same lines. Where the
 * program prints parts of lines, those mix too, and the same words are enough. */
#pragma once

#include "model/programs/program_table.h"
#include "replayer/compare/tolerance.h"
#include "replayer/result/findings.h"

struct cltape_printed_pair {
    GBytes *expected, *actual; /* NULL for a text that was too long to keep */
    const struct cltape_program_table *program_table;
    const struct cltape_tolerance *tolerance; /* for real numbers; NULL if they must be the same */

    /* With a tolerance, a real number may differ in its last digit, and as these say. */
    const GPtrArray
        *varied; /* the GBytes of a run with no variation, then of varied ones; or NULL */
    bool ignores_reals;
};

/* Returns MATCH, MISMATCH, or UNSUPPORTED where a difference would prove nothing. Unless it is
 * MATCH, `difference` gets the message, the two lines, and the launch that `printer` names. */
enum cltape_verdict cltape_printed_compare(const struct cltape_printed_pair *pair,
                                           const struct cltape_printer *printer,
                                           struct cltape_difference *difference);

/* Returns the characters that separate the parts of a text which may come in any order, or NULL if
 * the kernels may print addresses. */
const char *cltape_printed_separators(const struct cltape_program_table *program_table);
