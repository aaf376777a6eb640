/* Gets facts from the cache, or else from the inspector, which runs confined, on all cores.
 *
 * A file in the cache is named by a hash of the request and of the tools' builds. It appears whole
 * and never changes, so processes share the cache without locks. Failures are not kept. */
#pragma once

#include "replayer/inspection/jobs.h"
#include "replayer/plan/options.h"

/* Sets `found` or `why_no_facts` in each job. It fails only for an interruption or trouble with the
 * system. */
bool cltape_inspector_run(const GPtrArray *jobs, const struct cltape_replay_options *options,
                          struct cltape_error *error);

/* Returns what a job has got in the place of facts, or a NULL value. It is made in the arena. */
struct cltape_value cltape_inspector_product(const struct cltape_inspection_job *job,
                                             struct cltape_arena *arena);

/* Inspects a tiny source, past the cache. Returns NULL if that gives facts, and otherwise a clause
 * that says why not. Free it. */
char *cltape_inspector_check(void);

/* Likewise, but only looks for the tool that SPIR-V needs. */
char *cltape_inspector_check_spirv(void);
