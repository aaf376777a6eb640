/* Playing only as much of a trace as builds some of its programs: the engine's `only_programs`. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Adds a program to such a set, with all that it is made of. */
void cltape_only_builds_add(GHashTable *programs, const struct cltape_recorded_program *program);

/* Both are true in any other replay. */
bool cltape_only_builds_plays(const struct cltape_engine *engine,
                              const struct cltape_record *record);
bool cltape_only_builds_makes(const struct cltape_engine *engine,
                              const struct cltape_invocation *invocation);
