#include "analysis/index/indexer.h"

#include "analysis/index/rows.h"
#include "analysis/index/sql.h"
#include "common/output_file.h"

#include <unistd.h>

static enum cltape_indexing fill(struct cltape_walk *walk, sqlite3 *database,
                                 struct cltape_error *error)
{
    struct cltape_inserter *inserter = cltape_inserter_create(database);
    cltape_rows_insert(inserter, walk, error);
    struct cltape_error ignored;
    bool is_stored = cltape_inserter_finish(inserter, walk->failed ? &ignored : error);
    if (walk->failed)
        return CLTAPE_INDEX_BAD_TRACE;
    return is_stored ? CLTAPE_INDEXED : CLTAPE_INDEX_BAD_PLACE;
}

enum cltape_indexing cltape_index_write(const char *trace, const char *place,
                                        struct sqlite3 **database, struct cltape_error *error)
{
    *database = NULL;
    g_autoptr(cltape_walk) walk = cltape_walk_open(trace, CLTAPE_ROWS_TRACKERS, error);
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
    return outcome;
}

/* SQLite would apply the journals of the database that was there before to the new one. */
static void remove_journals(const char *path)
{
    const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *journal = g_strconcat(path, suffixes[i], NULL);
        if (g_file_test(journal, G_FILE_TEST_IS_REGULAR) &&
            cltape_file_kind_of(journal) == CLTAPE_FILE_OTHER)
            unlink(journal);
    }
}

enum cltape_indexing cltape_index_publish(const char *trace, const char *path,
                                          struct sqlite3 **database, struct cltape_error *error)
{
    *database = NULL;
    g_autoptr(cltape_output_file) file =
        cltape_output_file_begin(path, CLTAPE_FILE_INDEX, CLTAPE_OUTPUT_NAMED_DRAFT, error);
    if (!file)
        return CLTAPE_INDEX_BAD_PLACE;
    enum cltape_indexing outcome =
        cltape_index_write(trace, cltape_output_file_draft(file), database, error);
    if (outcome == CLTAPE_INDEX_BAD_PLACE) {
        struct cltape_error why = *error;
        cltape_error_set(error, "cannot write %s: %s; name another file", path, why.message);
    }
    if (outcome != CLTAPE_INDEXED)
        return outcome;
    if (!cltape_output_file_commit(file, error)) {
        sqlite3_close(g_steal_pointer(database));
        return CLTAPE_INDEX_BAD_PLACE;
    }
    if (cltape_output_file_replaced(file))
        remove_journals(cltape_output_file_replaced(file));
    return CLTAPE_INDEXED;
}

bool cltape_index_export(const char *trace, const char *path, struct cltape_index_export *export,
                         struct cltape_error *error)
{
    sqlite3 *database;
    if (cltape_index_publish(trace, path, &database, error) != CLTAPE_INDEXED)
        return false;
    export->calls = (uint64_t)cltape_sql_ask(database, "SELECT max(id) FROM calls");
    export->file_size = (uint64_t)cltape_sql_ask(database, "PRAGMA page_count") *
                        (uint64_t)cltape_sql_ask(database, "PRAGMA page_size");
    sqlite3_close(database);
    struct cltape_reader *reader = cltape_reader_open(trace, error);
    export->is_complete = reader && cltape_reader_facts(reader)->complete;
    cltape_reader_close(reader);
    return true;
}
