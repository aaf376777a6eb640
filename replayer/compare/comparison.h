/* Compares one output that is not byte for byte as recorded. docs/comparison.md has the rules.
 *
 * It takes two passes over the output's pieces. The first *counts* in each piece that has a writer,
 * since an error of one step may pass only if it is rare. The second takes each piece that differs,
 * *excuses* the differences that have an explanation, and adds the rest as errors. In between, the
 * caller may excuse more. */
#pragma once

#include "replayer/compare/piece.h"
#include "replayer/compare/tolerance.h"
#include "replayer/result/findings.h"

/* What a comparison goes by. All that it points to must outlast the comparison. */
struct cltape_comparison_rules {
    const struct cltape_tolerance *tolerance;
    bool is_other_device; /* than the one that gave the expected bytes, so it may round otherwise */
    bool may_flush;       /* one of the two may turn subnormal numbers into 0 */

    /* These come from a measurement, if there was one; see result/measurement.h. */
    GBytes *explanations;     /* of this output's bytes; or NULL */
    const char *obstacle;     /* why it may lack them; or NULL */
    const char *unset_kernel; /* whose variable is behind CLTAPE_MOVED_BY_UNDEFINED; or NULL */

    bool doubts_expected; /* errors are described as those of the expected bytes */
};

/* Free it with g_free. */
struct cltape_comparison *cltape_comparison_create(struct cltape_comparison_rules rules);

void cltape_comparison_count(struct cltape_comparison *comparison,
                             const struct cltape_piece *piece);

/* Sets the piece's cltape_survey_marks, which must be zeroed. Returns all of them or-ed. */
unsigned cltape_comparison_mark(const struct cltape_comparison *comparison,
                                const struct cltape_piece *piece, uint8_t *marks);

struct cltape_excused {
    uint64_t tolerated_elements;
    uint64_t undefined_bytes; /* padding, and copies of variables that a kernel never set */
};

/* Overwrites the piece's actual bytes with the expected ones where they may differ, and where they
 * cannot be judged. */
struct cltape_excused cltape_comparison_excuse(struct cltape_comparison *comparison,
                                               struct cltape_piece *piece);

/* Returns how many elements of the piece differ and pass. */
uint64_t cltape_comparison_count_tolerated(const struct cltape_comparison *comparison,
                                           const struct cltape_piece *piece);

/* Counts each field of the piece that still differs as wrong. */
void cltape_comparison_add_errors(struct cltape_comparison *comparison,
                                  const struct cltape_piece *piece);

/* Differences in it lack their call. */
struct cltape_comparison_result {
    /* This has a doubt only if facts are lacking. */
    struct cltape_outcome wrong; /* MATCH or MISMATCH, and the fingerprint of all that differed */
    struct cltape_outcome unjudged; /* MISMATCH if there are such elements; its doubt says why */
    struct cltape_tolerated worst_tolerated;
    bool has_ignored;       /* some element differs that depends on an ignored kernel */
    bool has_unset;         /* some element differs that is a copy of a variable with no value */
    bool has_open_elements; /* a measurement may explain some wrong or unjudged element */
};

const struct cltape_comparison_result *
cltape_comparison_finish(struct cltape_comparison *comparison);
