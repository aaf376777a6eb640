/* The way into the engine, for a worker whose devices are open. core/engine.h is the overview. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Plays the trace. Afterwards the findings have a verdict, or `trouble` says why the trace could
 * not be read. Nothing is released: commands may be pending for good, and the worker is about to
 * end. */
void cltape_playback_run(const struct cltape_playback *playback, struct cltape_error *trouble);

/* Makes only the calls that build a set of cltape_recorded_program, so that the preflight of
 * --check hears what the compiler lacks. No failure among them is a verdict. This reads the whole
 * trace, so nothing can be played after it. */
void cltape_playback_try_builds(struct cltape_engine *engine, GHashTable *programs);
