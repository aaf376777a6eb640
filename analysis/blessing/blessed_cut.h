/* Cuts a trace and blesses the result, so that it holds one target's results for the calls that are
 * left. `minimize` and `extract` make their traces so. */
#pragma once

#include "analysis/session.h"
#include "analysis/traces/cut.h"

typedef struct cltape_blessed_cut {
    char *path;
    struct cltape_cut_result written;
    struct cltape_prescan *prescan;
    char *reason; /* why it could not be blessed, or NULL */
} cltape_blessed_cut;

/* Also removes the file. */
void cltape_blessed_cut_destroy(struct cltape_blessed_cut *blessed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_blessed_cut, cltape_blessed_cut_destroy)

/* Writes the cut to `path`, with the results of that target. Returns NULL if the session fails. */
struct cltape_blessed_cut *cltape_blessed_cut_create(struct cltape_session *session,
                                                     struct cltape_device_list *device_list,
                                                     const struct cltape_graph *graph,
                                                     const struct cltape_cut *cut,
                                                     const char *path);

/* These are the last two steps of that, for a trace that has been written in another way. */
struct cltape_blessed_cut *cltape_blessed_cut_open(const char *path,
                                                   struct cltape_cut_result written,
                                                   struct cltape_error *error);
bool cltape_blessed_cut_bless(struct cltape_blessed_cut *cut, struct cltape_session *session,
                              struct cltape_device_list *device_list);

/* Replays the session's trace up to a command, with what the task says of fills and DEEP records.
 * If the verdict is MATCH, the run's log has the contents of the command's objects, which are the
 * snapshot of a cut. Returns NULL if the session fails. */
struct cltape_run *cltape_snapshot_take(struct cltape_session *session,
                                        struct cltape_device_list *device_list, uint64_t call,
                                        struct cltape_task task);

/* Selects the calls that a cut with that snapshot needs. Free the selection. */
bool *cltape_snapshot_selection(const struct cltape_graph *graph, GHashTable *snapshot,
                                uint64_t call);
