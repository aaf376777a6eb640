/* Plays each record, and makes each call at the moment that model/calls/calls.h sets. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Plays the trace, given an engine that has the worker's part. Afterwards the findings have a
 * verdict, or `trouble` says why the trace could not be read. Nothing is released: commands may be
 * pending for good, and the worker is about to end. */
void cltape_playback_run(struct cltape_engine *engine);

/* From here on, skips every call but those that build a set of cltape_recorded_program, or the
 * programs that they are made of. */
void cltape_playback_only_build(struct cltape_engine *engine, GHashTable *programs);

/* Makes only the calls that build a set of cltape_recorded_program, so that the preflight of
 * --check hears what the compiler lacks. No failure among them is a verdict. This reads the whole
 * trace, so nothing can be played after it. */
void cltape_playback_try_builds(struct cltape_engine *engine, GHashTable *programs);
