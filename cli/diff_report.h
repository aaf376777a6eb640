/* What `diff` found, as JSON and as text. */
#pragma once

#include "analysis/faults/diff.h"
#include "analysis/reports/call_details.h"
#include "cli/cli.h"

typedef struct cltape_divergence_report {
    const struct cltape_divergence *found;
    const char *const *roles;
    struct cltape_call_details *call_details; /* of the first difference, if there is one */
} cltape_divergence_report;

/* NULL if the session fails. */
struct cltape_divergence_report *
cltape_divergence_report_create(struct cltape_session *session,
                                const struct cltape_divergence *found);
void cltape_divergence_report_destroy(struct cltape_divergence_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_divergence_report, cltape_divergence_report_destroy)

json_t *cltape_divergence_json(const struct cltape_divergence_report *report);

/* Indented, and without the verdict. */
void cltape_divergence_print(const struct cltape_divergence_report *report);
