#include "analysis/faults/workbench.h"

#include "analysis/traces/bless.h"
#include "analysis/traces/selection.h"
#include "replayer/observers/snapshot.h"
#include "replayer/outline/id_table.h"

#include <unistd.h>

struct cltape_workbench *cltape_workbench_create(struct cltape_hunt *hunt,
                                                 struct cltape_venue *venue)
{
    struct cltape_workbench bench = {hunt, venue, cltape_scratch_folder(&hunt->error), 0};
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
    g_clear_pointer(&draft->outline, cltape_outline_destroy);
    g_free(draft->obstacle);
    g_free(draft->path);
    g_free(draft);
}

struct cltape_draft *cltape_workbench_draft(struct cltape_workbench *bench,
                                            const struct cltape_graph *graph,
                                            const struct cltape_cut *cut)
{
    struct cltape_hunt *hunt = bench->hunt;
    g_autoptr(cltape_draft) draft = g_new0(struct cltape_draft, 1);
    draft->path = g_strdup_printf("%s/draft-%u.cltape", bench->folder->path, ++bench->drafts);
    if (!cltape_cut_write(graph, cut, draft->path, &draft->cutting, &hunt->error))
        return NULL;
    if (!draft->cutting.is_legal) {
        draft->obstacle =
            g_strdup("a user event that is never set, or set too late, holds the command back");
        return g_steal_pointer(&draft);
    }
    g_autoptr(cltape_outline) unblessed = cltape_outline_create(draft->path, &hunt->error);
    struct cltape_booking booking = cltape_hunt_book(hunt, bench->venue);
    booking.outline = unblessed;
    if (!unblessed || !cltape_bless(booking, draft->path, &draft->obstacle, &hunt->error))
        return NULL;
    draft->outline = cltape_outline_create(draft->path, &hunt->error);
    return draft->outline ? g_steal_pointer(&draft) : NULL;
}

struct cltape_observation *cltape_workbench_snapshot(struct cltape_workbench *bench, uint64_t call,
                                                     uint8_t fill)
{
    cltape_hunt_tell(bench->hunt, "replaying up to the command, for its inputs");
    struct cltape_observer observer = cltape_snapshot(call);
    observer.fill = fill;
    return cltape_hunt_observe(bench->hunt, bench->venue, observer);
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
