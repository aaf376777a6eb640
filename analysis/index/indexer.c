#include "analysis/index/indexer.h"

#include "analysis/index/rows.h"
#include "model/state/walk.h"

#include <sqlite3.h>

static void add_objects(const struct cltape_rows *rows, const GPtrArray *objects)
{
    for (unsigned i = 0; i < objects->len; i++)
        cltape_rows_of_object(rows, objects->pdata[i]);
}

static void add_record(const struct cltape_rows *rows, const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_LEAVE)
        cltape_rows_of_call(rows, record->call);
    else if (record->type == CLTAPE_RECORD_NOTE)
        cltape_rows_of_note(rows, record);
    if (rows->state->builds.finished)
        cltape_rows_of_build(rows, rows->state->builds.finished);
    add_objects(rows, rows->state->objects.released);
}

static void add_what_remains(const struct cltape_rows *rows, struct cltape_state *state)
{
    for (unsigned i = 0; i < state->builds.running->len; i++)
        cltape_rows_of_build(rows, state->builds.running->pdata[i]);
    g_autoptr(GPtrArray) held = cltape_held_objects(&state->objects);
    add_objects(rows, held);
}

static enum cltape_indexing fill(struct cltape_walk *walk, sqlite3 *database,
                                 struct cltape_error *error)
{
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    struct cltape_rows rows = {cltape_inserter_create(database), &walk->state, {first, second}};
    while (!cltape_inserter_has_failed(rows.inserter) && cltape_walk_next(walk, error))
        add_record(&rows, &walk->record);
    add_what_remains(&rows, &walk->state);

    struct cltape_error ignored;
    bool is_stored = cltape_inserter_finish(rows.inserter, walk->failed ? &ignored : error);
    if (walk->failed)
        return CLTAPE_INDEX_BAD_TRACE;
    return is_stored ? CLTAPE_INDEXED : CLTAPE_INDEX_BAD_PLACE;
}

enum cltape_indexing cltape_index_write(const char *trace, const char *place,
                                        struct sqlite3 **database, struct cltape_error *error)
{
    *database = NULL;
    struct cltape_walk *walk =
        cltape_walk_open(trace, CLTAPE_TRACK_ALL & ~CLTAPE_TRACK_RELEASED_MEMORY, error);
    if (!walk)
        return CLTAPE_INDEX_BAD_TRACE;
    enum cltape_indexing outcome = CLTAPE_INDEX_BAD_PLACE;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(place, database, flags, NULL) == SQLITE_OK)
        outcome = fill(walk, *database, error);
    else
        cltape_error_set(error, "%s", sqlite3_errmsg(*database));
    if (outcome != CLTAPE_INDEXED)
        sqlite3_close(g_steal_pointer(database));
    cltape_walk_close(walk);
    return outcome;
}
