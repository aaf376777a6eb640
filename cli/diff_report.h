/* Prints what `diff` has found, as text and as JSON. `bisect` and `minimize` print it too. */
#pragma once

#include "analysis/check/result.h"
#include "analysis/faults/recording.h"
#include "analysis/reports/call_details.h"
#include "cli/cli.h"

typedef struct cltape_diff_report {
    struct cltape_pair pair; /* if the report has opened the targets */
    struct cltape_divergence *found;
    const char *const *roles;
    const struct cltape_difference *cause;    /* `first`, unless that command only inherited it */
    struct cltape_call_details *call_details; /* of the cause, if there is a difference */
    struct cltape_check *check;               /* of the cause; NULL if none was made */

    /* These are NULL unless the recording is the bad side. */
    GArray *candidates; /* of cltape_candidate_kernel */
    char *recording_title, *record_command;
} cltape_diff_report;

/* Takes over `found`, and reads the details of the differing call from the trace. Returns NULL if
 * the session fails. */
struct cltape_diff_report *cltape_diff_report_create(struct cltape_session *session,
                                                     struct cltape_divergence *found);

/* Opens the targets of --good and --bad, compares them, and checks the launch that differs.
 * Without --bad, the recording is the bad side. Returns NULL if the session fails. */
struct cltape_diff_report *cltape_diff_targets(struct cltape_session *session);
void cltape_diff_report_destroy(struct cltape_diff_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_diff_report, cltape_diff_report_destroy)

json_t *cltape_diff_report_json(const struct cltape_diff_report *report);
json_t *cltape_diff_report_first_json(const struct cltape_diff_report *report);

/* Prints indented lines, without the verdict. */
void cltape_diff_report_print(const struct cltape_diff_report *report);
