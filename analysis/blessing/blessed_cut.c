#include "analysis/blessing/blessed_cut.h"

#include "analysis/blessing/bless.h"
#include "common/id_table.h"

#include <unistd.h>

void cltape_blessed_cut_destroy(struct cltape_blessed_cut *blessed)
{
    unlink(blessed->path);
    g_clear_pointer(&blessed->prescan, cltape_prescan_destroy);
    g_free(blessed->reason);
    g_free(blessed->path);
    g_free(blessed);
}

struct cltape_blessed_cut *cltape_blessed_cut_create(struct cltape_session *session,
                                                     struct cltape_device_list *device_list,
                                                     const struct cltape_graph *graph,
                                                     const struct cltape_cut *cut, const char *path)
{
    g_autoptr(cltape_blessed_cut) blessed = g_new0(struct cltape_blessed_cut, 1);
    blessed->path = g_strdup(path);
    if (!cltape_cut_write(graph, cut, blessed->path, &blessed->written, &session->error))
        return NULL;
    if (!blessed->written.is_legal) {
        blessed->reason =
            g_strdup("a user event that is never set, or set too late, holds the command back");
        return g_steal_pointer(&blessed);
    }
    g_autoptr(cltape_prescan) unblessed = cltape_prescan_create(blessed->path, &session->error);
    struct cltape_replay_setup setup = cltape_session_setup(session, device_list);
    setup.prescan = unblessed;
    if (!unblessed || !cltape_bless(setup, NULL, blessed->path, &blessed->reason, &session->error))
        return NULL;
    blessed->prescan = cltape_prescan_create(blessed->path, &session->error);
    return blessed->prescan ? g_steal_pointer(&blessed) : NULL;
}

struct cltape_run *cltape_snapshot_take(struct cltape_session *session,
                                        struct cltape_device_list *device_list, uint64_t call,
                                        struct cltape_task task)
{
    cltape_session_progress(session, "replaying up to the command, for its inputs");
    task.observer = CLTAPE_OBSERVE_SNAPSHOT;
    task.stop_before = call;
    return cltape_session_observe(session, device_list, task);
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
