/* Building, compiling and linking. Each is over before the next call, even with a callback. */
#pragma once

#include "replayer/engine/core/invocation.h"

struct cltape_builds *cltape_builds_create(void);

void cltape_builds_run(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Keeps a BUILD record until its thread's next LEAVE of a build, or CALLBACK, where it is checked.
 */
void cltape_builds_expect(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_builds_left(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_builds_check(struct cltape_engine *engine, uint64_t thread);

/* Says which call is building a program. */
void cltape_builds_note_site(struct cltape_engine *engine, const struct cltape_value *program,
                             const struct cltape_call *call);

/* For a build that failed here: ": " and the compiler's first error. Otherwise NULL. Free it. */
char *cltape_builds_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation);

/* The same for any program that is not built. */
char *cltape_builds_first_error(const struct cltape_engine *engine, cl_program program);

/* For a build that failed here for want of something: what that is. Otherwise NULL. Free it. */
char *cltape_builds_lack(const struct cltape_engine *engine,
                         const struct cltape_invocation *invocation);
