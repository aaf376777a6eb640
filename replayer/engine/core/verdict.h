/* How the parts of the engine report, and the one place that decides what follows from a report.
 *
 * A report halts the engine, so that the rest of the current record is left undone. The first one
 * is the verdict. It goes into the findings at once, where it outlasts a crash of the driver.
 * Whether the next record is played depends on the kind of run:
 *
 *     a plain replay                ends
 *     --db, --dump-outputs          goes on, and lists later reports as `later_differences`
 *     the trial builds of --check   go on, and no report is a verdict
 *
 * In an observed run a difference goes into the log instead, and halts nothing. */
#pragma once

#include "replayer/result/findings.h"

struct cltape_engine;

/* Reports that the driver did something else than recorded. `details` may have the kernel, the
 * object and the values. The verdict is a mismatch, unless the replay is inconclusive. */
void cltape_engine_differ(struct cltape_engine *engine, struct cltape_site site,
                          const struct cltape_difference *details, const char *format, ...)
    CLTAPE_PRINTF(4, 5);

/* Reports that the current call cannot be replayed, which is `unsupported`. It gives false. */
bool cltape_engine_refuse(struct cltape_engine *engine, const char *format, ...)
    CLTAPE_PRINTF(2, 3);

/* Notes that a trace from `record --portable` may not need what this target lacks, unless the trace
 * is one. */
void cltape_engine_suggest_portable(const struct cltape_engine *engine);

/* Reports that the run has done all that it was for. */
void cltape_engine_conclude(struct cltape_engine *engine, enum cltape_verdict verdict);

/* Says why a difference from here on may not be the driver's doing, and so is `unsupported`. The
 * replay goes on, and can still match. Only the first reason is kept. */
void cltape_engine_make_inconclusive(struct cltape_engine *engine, const char *reason);

/* Decides whether to play another record, and if so lets a halted engine go again. */
bool cltape_engine_continues(struct cltape_engine *engine);

/* Tells whether the run has gone on after its verdict. The findings' counts and notes describe the
 * run up to the verdict, so the engine's `findings` is then a copy that nobody reads. */
bool cltape_engine_is_past_verdict(const struct cltape_engine *engine);

/* Notes a difference in an output that cannot be judged, for the reason in its `doubt`. The run
 * goes on, and the parent makes a match `unsupported` in the end. */
void cltape_engine_note_unjudged(struct cltape_engine *engine, struct cltape_site site,
                                 const struct cltape_outcome *outcome);

/* Notes that an output has passed only because a kernel is ignored. */
void cltape_engine_note_ignored(struct cltape_engine *engine, struct cltape_site site);
