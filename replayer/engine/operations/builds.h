/* What the engine knows of programs: how their builds ended, and their binaries. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_builds_check(struct cltape_engine *engine, uint64_t thread);

/* Notes which call is building a program, for a difference in its BUILD record. */
void cltape_builds_note_site(struct cltape_engine *engine, const struct cltape_value *program,
                             const struct cltape_call *call);

/* Gives ": " and the compiler's first error if the call is a build that failed here, and otherwise
 * NULL. Free it. */
char *cltape_builds_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation);

/* Gives such a text for any program, or NULL if the program is built. Free it. */
char *cltape_builds_first_error(const struct cltape_engine *engine, cl_program program);

/* Gives what the compiler lacks if the call is a build that failed here for that reason, and
 * otherwise NULL. Free it. */
char *cltape_builds_lack(const struct cltape_engine *engine,
                         const struct cltape_invocation *invocation);

/* Asks for CL_PROGRAM_BINARIES, and keeps the answer. If the program later loads what it fetched,
 * these binaries can replace the recorded driver's. */
cl_int cltape_programs_fetch_binaries(const struct cltape_engine *engine,
                                      struct cltape_object *program);
