/* The workers' part of a measurement, which result/measurement.h explains. `key` is a result's. */
#pragma once

#include "replayer/compare/comparison.h"
#include "replayer/engine/checks/spans.h"

/* Starts the comparison of a result, with what is known of the two devices and what a measurement
 * has found. It has made its first pass. Free it with g_free. */
struct cltape_comparison *cltape_measurement_compare(struct cltape_spans walk, uint64_t key,
                                                     const struct cltape_tolerance *tolerance);

/* Logs a result as a survey or a varied run must. Any other run logs nothing. */
void cltape_measurement_log(const struct cltape_spans *start, uint64_t key);

/* If an earlier run's bytes are to be judged for this output, all or some, this gives the walk a
 * substitute, which the caller must free. It returns how this run's own compare with those that
 * were delivered last. */
enum cltape_repetition cltape_measurement_recall(struct cltape_spans *walk);

/* Notes that an output has copies of a variable with no value, and names the variable's kernel. */
void cltape_measurement_note_unset(struct cltape_engine *engine, struct cltape_site site);
