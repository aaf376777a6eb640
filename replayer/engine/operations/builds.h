/* Building, compiling and linking. Each is over before the next call, even with a callback. */
#pragma once

#include "replayer/engine/core/invocation.h"

struct cltape_builds *cltape_builds_create(void);

void cltape_builds_run(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Keeps a BUILD record, to be checked at its thread's next CALLBACK or LEAVE of a build. */
void cltape_builds_expect(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_builds_left(struct cltape_engine *engine, struct cltape_invocation *invocation);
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
