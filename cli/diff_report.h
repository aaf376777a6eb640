/* Prints what `diff` has found, as text and as JSON. `bisect` and `minimize` print it too. */
#pragma once

#include "analysis/faults/diff.h"
#include "analysis/reports/call_details.h"
#include "cli/cli.h"

typedef struct cltape_diff_report {
    const struct cltape_divergence *found;
    const char *const *roles;
    struct cltape_call_details *call_details; /* of the first difference, if there is one */
} cltape_diff_report;

/* Reads the details of the differing call from the trace. Returns NULL if the session fails. */
struct cltape_diff_report *cltape_diff_report_create(struct cltape_session *session,
                                                     const struct cltape_divergence *found);
void cltape_diff_report_destroy(struct cltape_diff_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_diff_report, cltape_diff_report_destroy)

json_t *cltape_diff_report_json(const struct cltape_diff_report *report);

/* Prints indented lines, without the verdict. */
void cltape_diff_report_print(const struct cltape_diff_report *report);

/* Opens the targets of --good and --bad, compares them, and hands the report to `body`. Both return
 * what a cltape_session_body returns. */
typedef int (*cltape_diff_body)(struct cltape_session *session, struct cltape_pair pair,
                                const struct cltape_diff_report *report);
int cltape_diff_targets(struct cltape_session *session, cltape_diff_body body);
