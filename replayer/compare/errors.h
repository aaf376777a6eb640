/* Sums up elements that differ, as a report shows them: the first, the worst, and their telltales.
 */
#pragma once

#include "replayer/compare/piece.h"
#include "replayer/result/findings.h"

/* Zero it, add each element, and then finish it. */
struct cltape_errors {
    struct cltape_difference difference;
    unsigned seen, missed; /* the telltales that some element has, and that some lacks */
};

void cltape_errors_add(struct cltape_errors *errors, const struct cltape_piece *piece,
                       const struct cltape_field *field);

/* `elements` counts those of the whole output. Returns MATCH if none was added, and else MISMATCH.
 */
struct cltape_outcome cltape_errors_finish(const struct cltape_errors *errors, uint64_t elements,
                                           bool is_all_zero);

struct cltape_sample cltape_field_sample(const struct cltape_piece *piece,
                                         const struct cltape_field *field);

/* Returns the relative error of a real number, and that in steps of any other element. */
double cltape_sample_error(const struct cltape_sample *sample);
