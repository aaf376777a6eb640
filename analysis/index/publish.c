#include "analysis/index/publish.h"

#include "format/trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAGIC_SIZE = 8
};

static const int guarded_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
static const char *volatile guarded_draft;

static void remove_draft_and_die(int number)
{
    unlink(guarded_draft);
    raise(number);
}

/* An interrupted run leaves no draft behind, and a limit on file sizes is an ordinary error. */
static void guard(const char *draft, struct sigaction *before)
{
    guarded_draft = draft;
    for (size_t i = 0; i < G_N_ELEMENTS(guarded_signals); i++) {
        sigaction(guarded_signals[i], NULL, &before[i]);
        struct sigaction action = {.sa_flags = (int)SA_RESETHAND};
        action.sa_handler = guarded_signals[i] == SIGXFSZ ? SIG_IGN : remove_draft_and_die;
        if (before[i].sa_handler == SIG_DFL)
            sigaction(guarded_signals[i], &action, NULL);
    }
}

static void stop_guarding(const struct sigaction *before)
{
    for (size_t i = 0; i < G_N_ELEMENTS(guarded_signals); i++)
        sigaction(guarded_signals[i], &before[i], NULL);
    guarded_draft = NULL;
}

static enum cltape_indexing blame_system(struct cltape_error *error)
{
    cltape_error_set(error, "%s", strerror(errno));
    return CLTAPE_INDEX_BAD_PLACE;
}

enum cltape_indexing cltape_index_publish(const char *trace, const char *path,
                                          struct sqlite3 **database, struct cltape_error *error)
{
    *database = NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_build_filename(folder, ".cltape-index-XXXXXX", NULL);
    int file = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return blame_system(error);

    struct sigaction before[G_N_ELEMENTS(guarded_signals)];
    guard(draft, before);
    enum cltape_indexing outcome = cltape_index_write(trace, draft, database, error);
    if (outcome == CLTAPE_INDEXED && (fsync(file) != 0 || rename(draft, path) != 0))
        outcome = blame_system(error);
    if (outcome != CLTAPE_INDEXED) {
        sqlite3_close(g_steal_pointer(database));
        unlink(draft);
    }
    stop_guarding(before);
    close(file);
    return outcome;
}

/* Going by the first bytes alone, so that a damaged trace is kept too. */
static bool is_trace(const char *path)
{
    uint8_t header[CLTAPE_FILE_HEADER_SIZE], start[MAGIC_SIZE];
    cltape_file_header_put(header, CLTAPE_FORMAT_VERSION);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool has_magic = fread(start, sizeof start, 1, file) && !memcmp(start, header, sizeof start);
    fclose(file);
    return has_magic;
}

static bool may_replace(const char *path, struct cltape_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return CLTAPE_FAIL(error, "%s is not an ordinary file; give -o a file's name", path);
    if (is_trace(path))
        return CLTAPE_FAIL(error,
                           "%s is a trace, which the index would destroy; give -o another "
                           "name",
                           path);
    return access(path, R_OK | W_OK) == 0 ||
           CLTAPE_FAIL(error, "cannot replace %s: %s; give -o another name", path, strerror(errno));
}

/* SQLite would apply those of the database that was there before to the new one. */
static void remove_journals(const char *path)
{
    const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *journal = g_strconcat(path, suffixes[i], NULL);
        if (g_file_test(journal, G_FILE_TEST_IS_REGULAR) && !is_trace(journal))
            unlink(journal);
    }
}

static uint64_t ask(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    int64_t answer = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return (uint64_t)answer;
}

/* Absolute, so that SQLite does not take it for a URI, and with links followed. */
static char *resolve(const char *path)
{
    char *real = realpath(path, NULL);
    if (real || g_path_is_absolute(path))
        return real ? real : g_strdup(path);
    g_autofree char *here = g_get_current_dir();
    return g_strconcat(here, "/", path, NULL);
}

bool cltape_index_export(const char *trace, const char *path, struct cltape_index_export *export,
                         struct cltape_error *error)
{
    if (!may_replace(path, error))
        return false;
    g_autofree char *target = resolve(path);
    sqlite3 *database;
    enum cltape_indexing outcome = cltape_index_publish(trace, target, &database, error);
    if (outcome == CLTAPE_INDEX_BAD_PLACE) {
        struct cltape_error why = *error;
        cltape_error_set(error, "cannot write %s: %s; choose another place with -o", path,
                         why.message);
    }
    if (outcome != CLTAPE_INDEXED)
        return false;
    remove_journals(target);
    export->calls = ask(database, "SELECT max(id) FROM calls");
    export->file_size = ask(database, "PRAGMA page_count") * ask(database, "PRAGMA page_size");
    sqlite3_close(database);
    struct cltape_reader *reader = cltape_reader_open(trace, error);
    export->is_complete = reader && cltape_reader_facts(reader)->complete;
    cltape_reader_close(reader);
    return true;
}
