/* How a replay tells what devices may do differently from what is wrong.
 *
 * A run begins with no evidence, and compares bit for bit. That costs nothing, and is enough for a
 * match. Evidence is gathered only when a run says that it needs some:
 *
 * 1. *Facts* (model/programs/facts.h) give each byte its type and its freedoms. A byte with none
 *    must be exact, and a rounded one gets a few ULP. Any other difference under a freedom that is
 *    CLTAPE_MEASURABLE stays *open*.
 *
 * 2. A *measurement* finds out how far each open element can rightly move. A *survey* is a run that
 *    logs all results with open elements. *Varied* runs then log the same results, with sources
 *    that round otherwise, or run in another order, as a seed says:
 *
 *                     recorded    survey    no variation    seed 0    seed 1
 *        element 0    0.001003    0.001001  0.001001        0.001007  0.000996   explained
 *        element 1    17          16        16              17        16         explained
 *        element 2    0.500000    0.499800  0.499800        0.499801  0.499799   wrong
 *
 *    The parent writes an *explanation* for each byte into a log, which all later runs read.
 *
 * Before any noise, a *correction* takes out of the errors what is known of the two devices' rough
 * roots and pixels. docs/varied-kernels.md has those.
 *
 * Varied runs are compared only with each other, and are built from the recorded source. So a fault
 * that only the plain run has cannot widen a limit.
 *
 * After each step the plain run is made again. At the output where the last one ended, it judges
 * the bytes *delivered* then and not its own, so that a fault which comes only once is not lost.
 *
 * A *result* is an output, whose key is the position of its record, or whatever a lock-step
 * compares. run/measurement.c makes the runs, engine/checks/measurement.c is the workers' part, and
 * compare/movement.h does the sums. */
#pragma once

/* A survey has a mark for each byte of a result. It is 0 unless a measurable element begins there.
 */
enum cltape_survey_mark {
    CLTAPE_MARK_ELEMENT = 0x1f, /* the bits that hold the cltape_element */
    CLTAPE_MARK_OPEN = 0x20,
    CLTAPE_MARK_ORDER = 0x40,    /* its writer has a CLTAPE_REARRANGING freedom */
    CLTAPE_MARK_ROUNDING = 0x80, /* its writer has CLTAPE_FREE_ROUNDING */
};
