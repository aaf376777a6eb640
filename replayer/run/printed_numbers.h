/* Judges the real numbers in printf text by how far varied runs (result/measurement.h) move them.
 */
#pragma once

#include "replayer/compare/printed.h"
#include "replayer/plan/plan.h"

/* Like cltape_printed_compare. If only real numbers differ and the user has given no tolerance, it
 * makes varied runs of the plan, which keeps their texts. If those fail, it gives UNSUPPORTED. */
enum cltape_verdict cltape_printed_compare_measuring(struct cltape_plan *plan,
                                                     struct cltape_printed_pair pair,
                                                     const struct cltape_printer *printer,
                                                     struct cltape_difference *difference);
