/* Sums up the wrong elements of an output: how many there are, the worst, and their telltales. */
#pragma once

#include "replayer/compare/scale.h"
#include "replayer/result/findings.h"

/* Zero it, add each wrong field, and then finish it. */
struct cltape_wrong_elements {
    struct cltape_difference difference; /* gets all but the call and the function */
    double largest_difference;           /* absolute for real numbers, and otherwise in steps */
    unsigned seen, missed;               /* the telltales that some element has, and some lacks */
};

/* `typical` is as for cltape_tolerance_allows. */
void cltape_wrong_elements_add(struct cltape_wrong_elements *wrong,
                               const struct cltape_piece *piece, const struct cltape_field *field,
                               double typical);

/* `scale` is that of the whole output. */
void cltape_wrong_elements_finish(struct cltape_wrong_elements *wrong,
                                  const struct cltape_scale *scale);
