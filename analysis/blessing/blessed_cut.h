/* A temporary folder in which traces are cut and blessed. */
#pragma once

#include "analysis/session.h"
#include "analysis/traces/cut.h"
#include "common/cleaner.h"

typedef struct cltape_workbench {
    struct cltape_session *session;
    struct cltape_opened_target *opened; /* whose results count */
    struct cltape_cleaner *folder;
    unsigned drafts;
} cltape_workbench;

struct cltape_workbench *cltape_workbench_create(struct cltape_session *session,
                                                 struct cltape_opened_target *opened);
void cltape_workbench_destroy(struct cltape_workbench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_workbench, cltape_workbench_destroy)

/* A trace in that folder. */
typedef struct cltape_draft {
    char *path;
    struct cltape_cut_result written;
    struct cltape_prescan *prescan;
    char *obstacle; /* why it could not be blessed, or NULL */
} cltape_draft;

/* Removes its file. */
void cltape_draft_destroy(struct cltape_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_draft, cltape_draft_destroy)

/* These give NULL if the session fails. */
struct cltape_draft *cltape_workbench_draft(struct cltape_workbench *bench,
                                            const struct cltape_graph *graph,
                                            const struct cltape_cut *cut);

/* Replays the session's trace up to a command, with this fill in new memory. Unless the findings
 * say why not, its contents are the snapshot of a cut. */
struct cltape_run *cltape_workbench_snapshot(struct cltape_workbench *bench, uint64_t call,
                                             enum cltape_fill fill);

/* The calls that a cut with that snapshot needs. */
bool *cltape_snapshot_selection(const struct cltape_graph *graph, GHashTable *snapshot,
                                uint64_t call);
