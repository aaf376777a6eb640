#include "analysis/blessing/blessed_cut.h"

#include "analysis/blessing/bless.h"
#include "common/id_table.h"
#include "model/graph/selection.h"

#include <unistd.h>

struct cltape_workbench *cltape_workbench_create(struct cltape_session *session,
                                                 struct cltape_opened_target *opened)
{
    struct cltape_workbench bench = {session, opened, cltape_scratch_folder(&session->error), 0};
    return bench.folder ? g_memdup2(&bench, sizeof bench) : NULL;
}

void cltape_workbench_destroy(struct cltape_workbench *bench)
{
    cltape_cleaner_destroy(bench->folder);
    g_free(bench);
}

void cltape_draft_destroy(struct cltape_draft *draft)
{
    unlink(draft->path);
    g_clear_pointer(&draft->prescan, cltape_prescan_destroy);
    g_free(draft->obstacle);
    g_free(draft->path);
    g_free(draft);
}

struct cltape_draft *cltape_workbench_draft(struct cltape_workbench *bench,
                                            const struct cltape_graph *graph,
                                            const struct cltape_cut *cut)
{
    struct cltape_session *session = bench->session;
    g_autoptr(cltape_draft) draft = g_new0(struct cltape_draft, 1);
    draft->path = g_strdup_printf("%s/draft-%u.cltape", bench->folder->path, ++bench->drafts);
    if (!cltape_cut_write(graph, cut, draft->path, &draft->written, &session->error))
        return NULL;
    if (!draft->written.is_legal) {
        draft->obstacle =
            g_strdup("a user event that is never set, or set too late, holds the command back");
        return g_steal_pointer(&draft);
    }
    g_autoptr(cltape_prescan) unblessed = cltape_prescan_create(draft->path, &session->error);
    struct cltape_replay_setup setup = cltape_session_setup(session, bench->opened);
    setup.prescan = unblessed;
    if (!unblessed || !cltape_bless(setup, draft->path, &draft->obstacle, &session->error))
        return NULL;
    draft->prescan = cltape_prescan_create(draft->path, &session->error);
    return draft->prescan ? g_steal_pointer(&draft) : NULL;
}

struct cltape_run *cltape_workbench_snapshot(struct cltape_workbench *bench, uint64_t call,
                                             enum cltape_fill fill)
{
    cltape_session_progress(bench->session, "replaying up to the command, for its inputs");
    struct cltape_task task = {fill, .observer = CLTAPE_OBSERVE_SNAPSHOT, .stop_before = call};
    return cltape_session_observe(bench->session, bench->opened, task);
}

bool *cltape_snapshot_selection(const struct cltape_graph *graph, GHashTable *snapshot,
                                uint64_t call)
{
    bool *calls = cltape_selection_through(graph, 0);
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, snapshot);
    for (void *object; g_hash_table_iter_next(&objects, &object, NULL);)
        calls[cltape_id_table_get(graph->creators, (uintptr_t)object)] = true;
    calls[call] = true;
    cltape_selection_complete(graph, calls);
    return calls;
}
