#include "analysis/index/publish.h"

#include "common/output_file.h"
#include "format/trace/reader.h"

#include <sqlite3.h>
#include <unistd.h>

/* SQLite would apply those of the database that was there before to the new one. */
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

static uint64_t ask(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    int64_t answer = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return (uint64_t)answer;
}

bool cltape_index_export(const char *trace, const char *path, struct cltape_index_export *export,
                         struct cltape_error *error)
{
    sqlite3 *database;
    if (cltape_index_publish(trace, path, &database, error) != CLTAPE_INDEXED)
        return false;
    export->calls = ask(database, "SELECT max(id) FROM calls");
    export->file_size = ask(database, "PRAGMA page_count") * ask(database, "PRAGMA page_size");
    sqlite3_close(database);
    struct cltape_reader *reader = cltape_reader_open(trace, error);
    export->is_complete = reader && cltape_reader_facts(reader)->complete;
    cltape_reader_close(reader);
    return true;
}
