/* What there is to inspect in a trace. A *job* is one build of a program for one device, from which
 * a launched kernel has its code: directly, or through links and binaries. */
#pragma once

#include "model/prescan/prescan.h"
#include "model/programs/facts.h"
#include "replayer/inspection/history.h"

struct cltape_inspection_job {
    cltape_id program, device;
    const struct cltape_past_build *build;
    GPtrArray *inputs; /* the jobs of the programs that it is linked or loaded from */
    GArray *outcomes;  /* the numbers of its BUILD records, as uint64_t */

    /* As model/programs/inspector_request.h has it. It is a NULL value if the code is not known,
     * and `why_no_facts` then says so. */
    struct cltape_value request;
    char *digest; /* of the fields that say what the program is */

    char *stored; /* the facts that the trace has for that digest, as JSON; or NULL */
    char *found;  /* those of the inspector; or NULL */
    char *why_no_facts;
};

typedef struct cltape_inspection_jobs {
    GPtrArray *list;    /* each job comes after its inputs */
    GPtrArray *foreign; /* those of --programs-from, which only serve as inputs */
    struct cltape_history *own, *other;
    struct cltape_arena arena;
} cltape_inspection_jobs;

/* `programs_from` is a trace with the sources of binaries, or NULL. */
struct cltape_inspection_jobs *cltape_inspection_jobs_create(const struct cltape_prescan *prescan,
                                                             const char *programs_from,
                                                             struct cltape_error *error);

/* The last job in the list is for one program's last build, whether or not a kernel of it is
 * launched. The list is empty if no build of it has succeeded. */
struct cltape_inspection_jobs *cltape_inspection_jobs_for(const struct cltape_prescan *prescan,
                                                          const char *programs_from,
                                                          cltape_id program,
                                                          struct cltape_error *error);

void cltape_inspection_jobs_destroy(struct cltape_inspection_jobs *jobs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_inspection_jobs, cltape_inspection_jobs_destroy)
