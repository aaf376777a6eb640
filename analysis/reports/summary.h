/* What `cltape info` tells. It comes from the totals of a trace and from its few notable blocks, so
 * most of a large trace is never unpacked. */
#pragma once

#include "analysis/text/identity.h"
#include "model/state/state.h"

struct cltape_call_in_flight {
    uint64_t call, thread;
    const char *function;
    const char *kernel; /* may be NULL */
};

/* Texts are as the trace has them, in any encoding. */
typedef struct cltape_summary {
    const char *path; /* the caller's */
    struct cltape_trace_facts file;

    GPtrArray *command, *settings; /* texts */
    const char *system, *recorder;
    const char *portable_to; /* whose abilities --portable showed the program, or NULL */
    const char *cut;         /* which part of the run the user asked for, or NULL for all */
    bool is_deep;
    uint64_t process_id, unix_time;
    GArray *devices; /* the cltape_device_identity of each that was in a context */

    uint64_t failed_later; /* builds that failed after their call had returned success */
    uint64_t programs, kernels;
    GPtrArray *included_files; /* their paths */

    const char *ended;
    GArray *in_flight; /* of cltape_call_in_flight */

    bool tied_to_driver;
    GPtrArray *warnings; /* texts */
    GPtrArray *changes;  /* texts: what a blessing stored of its options and rules */
    GPtrArray *needs;    /* texts: the optional features and extension functions that it used */

    struct cltape_walk *walk; /* this and `texts` own the texts */
    GStringChunk *texts;
} cltape_summary;

struct cltape_summary *cltape_summary_create(const char *path, struct cltape_error *error);
void cltape_summary_destroy(struct cltape_summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_summary, cltape_summary_destroy)

/* Returns a new list of those rules that match a device which the program used, and concern what it
 * used. The Windows build lacks this. */
GPtrArray *cltape_summary_matching_rules(const struct cltape_summary *summary,
                                         const GPtrArray *rules);
