/* What `cltape errors` tells, from the index. */
#pragma once

#include "analysis/causes/causes.h"
#include "analysis/index/cache.h"

struct cltape_failure {
    uint64_t call;
    enum cltape_failure_kind kind;
    const char *function, *cause;
    const char *kernel, *error; /* may be NULL */

    /* From a results file; otherwise 0 and NULL. */
    uint64_t run;
    const char *trace, *device;
};

typedef struct cltape_failures {
    GArray *list; /* of cltape_failure, by run and call */
    uint64_t probes_left_out;
    uint64_t cases_without_run; /* of a suite, such as those that met its time limit */
    bool is_complete;           /* false if the trace was cut short */
    GStringChunk *texts;
} cltape_failures;

struct cltape_failures *cltape_failures_read(struct cltape_index *index, bool with_probes,
                                             struct cltape_error *error);
void cltape_failures_destroy(struct cltape_failures *failures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_failures, cltape_failures_destroy)
