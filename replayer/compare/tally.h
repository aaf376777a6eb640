/* Sums up the wrong elements of an output: how many, the worst, and what they have in common. */
#pragma once

#include "replayer/compare/scale.h"
#include "replayer/result/findings.h"

/* Zero it. */
struct cltape_tally {
    struct cltape_difference details;
    double largest_difference;
    unsigned seen, missed;    /* the telltales that some element has, and that some lacks */
    unsigned unlike_rounding; /* a bit for each real type, as which the errors are no rounding */
    unsigned other_types;     /* of all wrong elements */
    double guessed_typical[CLTAPE_ELEMENT_COUNT]; /* of the bytes that may hold such numbers */
    enum cltape_element hidden_integer;           /* that some error may be in */
    bool has_plain_error; /* one that is not only wrong as such an integer */
};

/* For a field of the piece that is wrong. */
void cltape_tally_add(struct cltape_tally *tally, const struct cltape_piece *piece,
                      const struct cltape_field *field, double typical);

/* Completes the details. */
void cltape_tally_finish(struct cltape_tally *tally, const struct cltape_scale *scale);

/* Whether only bytes of no sure type are wrong, and only as rounding would make numbers of this
 * type. */
bool cltape_tally_looks_rounded(const struct cltape_tally *tally, enum cltape_element real);
