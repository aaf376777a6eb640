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

struct cltape_blessed_cut *cltape_blessed_cut_open(const char *path,
                                                   struct cltape_cut_result written,
                                                   struct cltape_error *error)
{
    g_autoptr(cltape_blessed_cut) cut = g_new(struct cltape_blessed_cut, 1);
    *cut = (struct cltape_blessed_cut){g_strdup(path), written, cltape_prescan_create(path, error),
                                       NULL};
    return cut->prescan ? g_steal_pointer(&cut) : NULL;
}

bool cltape_blessed_cut_bless(struct cltape_blessed_cut *cut, struct cltape_session *session,
                              struct cltape_device_list *device_list)
{
    if (!cut->written.is_legal) {
        cut->reason =
            g_strdup("a user event that is never set, or set too late, holds the command back");
        return true;
    }
    g_autoptr(cltape_prescan) unblessed = g_steal_pointer(&cut->prescan);
    struct cltape_replay_setup setup = cltape_session_setup(session, device_list);
    setup.prescan = unblessed;
    return cltape_bless(setup, NULL, cut->path, &cut->reason, &session->error) &&
           (cut->prescan = cltape_prescan_create(cut->path, &session->error));
}

struct cltape_blessed_cut *cltape_blessed_cut_create(struct cltape_session *session,
                                                     struct cltape_device_list *device_list,
                                                     const struct cltape_graph *graph,
                                                     const struct cltape_cut *cut, const char *path)
{
    struct cltape_cut_result written;
    g_autoptr(cltape_blessed_cut) blessed =
        cltape_cut_write(graph, cut, path, &written, &session->error)
            ? cltape_blessed_cut_open(path, written, &session->error)
            : NULL;
    return blessed && cltape_blessed_cut_bless(blessed, session, device_list)
               ? g_steal_pointer(&blessed)
               : NULL;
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
