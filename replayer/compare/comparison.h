/* Compares one output that is not byte for byte as recorded. docs/comparison.md has the rules.
 *
 * It takes two passes over the output's pieces. The first *measures* each piece that has a writer,
 * since the size of an output's numbers affects how far each may be off. The second takes each
 * piece that differs, *excuses* the differences that are allowed, and adds the rest as errors. In
 * between, the caller may excuse more. */
#pragma once

#include "model/programs/program_table.h"
#include "replayer/compare/piece.h"
#include "replayer/compare/tolerance.h"
#include "replayer/result/findings.h"

struct cltape_comparison;

/* Without `may_round`, as on the recorded driver, no number may differ at all. The tolerance must
 * outlast the comparison. Free it with g_free. */
struct cltape_comparison *cltape_comparison_create(const struct cltape_tolerance *tolerance,
                                                   bool may_round);

void cltape_comparison_measure(struct cltape_comparison *comparison,
                               const struct cltape_piece *piece);
void cltape_comparison_end_measuring(struct cltape_comparison *comparison);

struct cltape_excused {
    uint64_t rounded_elements;
    uint64_t padding_bytes; /* within structures and vectors, which nothing initialises */
};

/* Overwrites the piece's actual bytes with the expected ones where they may differ. */
struct cltape_excused cltape_comparison_excuse(struct cltape_comparison *comparison,
                                               struct cltape_piece *piece);

/* Returns how many elements of the piece differ, but no more than rounding may make them. */
uint64_t cltape_comparison_count_rounded(const struct cltape_comparison *comparison,
                                         const struct cltape_piece *piece);

/* Counts each field of the piece that still differs as wrong. */
void cltape_comparison_add_errors(struct cltape_comparison *comparison,
                                  const struct cltape_piece *piece);

/* Gives the verdict, MATCH or MISMATCH, and the fingerprint of all that differed. A mismatch has a
 * difference without its call, and a doubt if the errors may be rounding all the same. The trace's
 * programs tell which types untyped bytes may have. */
void cltape_comparison_finish(struct cltape_comparison *comparison,
                              const struct cltape_program_table *programs,
                              struct cltape_outcome *outcome);
