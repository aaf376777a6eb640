/* A cached index is named PLACE-VERSION.db: a hash of the trace's path, then one of all that the
 * rows depend on. It is never changed once it has that name, so readers need no locks. */
#include "analysis/index/cache.h"

#include "analysis/index/indexer.h"
#include "common/output.h"
#include "format/trace/reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HASH_DIGITS = 24,
    KEPT_SECONDS = 30 * 24 * 60 * 60,

    /* A finished index gets this time of modification, 2000-01-01. Any write moves it, which
     * shows tampering without reading gigabytes. */
    SEAL = 946684800,
};

static char *hash(const char *text)
{
    char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digits[HASH_DIGITS] = '\0';
    return digits;
}

static void put_file_version(GString *out, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        g_string_append_printf(out, " %jd %jd.%ld", (intmax_t)status.st_size,
                               (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* The fingerprint trusts the trace's own checksums, so the time of its last change counts too. The
 * executable stands for the schema, and for the wording of causes. */
static char *cached_path_of(const char *trace, uint64_t fingerprint)
{
    g_autoptr(GString) version = g_string_new(NULL);
    g_string_printf(version, CLTAPE_VERSION " %" PRIx64, fingerprint);
    put_file_version(version, trace);
    put_file_version(version, "/proc/self/exe");
    g_autofree char *real = realpath(trace, NULL);
    g_autofree char *place_hash = hash(real ? real : trace);
    g_autofree char *version_hash = hash(version->str);
    g_autofree char *folder = cltape_cache_folder("index");
    return g_strdup_printf("%s/%s-%s.db", folder, place_hash, version_hash);
}

/* Sets the time of modification, and also that of use, which many file systems do not keep. */
static void set_times(const char *path, struct timespec modified)
{
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_NOW}, modified}, 0);
}

static sqlite3 *open_cached(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mtime != SEAL || !status.st_size)
        return NULL;
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat("file://", escaped, "?immutable=1", NULL);
    sqlite3 *database = NULL;
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(uri, &database, flags, NULL) != SQLITE_OK ||
        sqlite3_exec(database, "SELECT id FROM calls LIMIT 1", NULL, NULL, NULL) != SQLITE_OK) {
        sqlite3_close(database);
        return NULL;
    }
    set_times(path, (struct timespec){.tv_nsec = UTIME_OMIT});
    return database;
}

/* Removes older indexes of the same trace, and whatever has not been used for long. */
static void prune(const char *folder, const char *current_path)
{
    const char *current = strrchr(current_path, '/') + 1;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        bool is_replaced = strncmp(name, current, HASH_DIGITS) == 0 && strcmp(name, current) != 0;
        if (is_replaced ||
            (lstat(path, &status) == 0 && time(NULL) - status.st_atime > KEPT_SECONDS))
            unlink(path);
    }
}

static enum cltape_indexing build_into_cache(struct cltape_index *index, struct cltape_error *error)
{
    g_autofree char *folder = g_path_get_dirname(index->cached_path);
    if (!g_path_is_absolute(folder) || g_mkdir_with_parents(folder, S_IRWXU) != 0)
        return CLTAPE_INDEX_BAD_PLACE;
    prune(folder, index->cached_path);
    if (cltape_file_kind_of(index->cached_path) != CLTAPE_FILE_INDEX)
        unlink(index->cached_path); /* it is damaged, and would not be replaced */
    enum cltape_indexing outcome =
        cltape_index_publish(index->trace, index->cached_path, &index->database, error);
    if (outcome == CLTAPE_INDEXED)
        set_times(index->cached_path, (struct timespec){.tv_sec = SEAL});
    return outcome;
}

bool cltape_index_rebuild(struct cltape_index *index, struct cltape_error *error)
{
    sqlite3_close(g_steal_pointer(&index->database));
    enum cltape_indexing outcome = build_into_cache(index, error);
    if (outcome == CLTAPE_INDEX_BAD_PLACE)
        outcome = cltape_index_write(index->trace, "", &index->database, error);
    if (outcome == CLTAPE_INDEX_BAD_PLACE)
        outcome = cltape_index_write(index->trace, ":memory:", &index->database, error);
    if (outcome == CLTAPE_INDEX_BAD_PLACE) {
        struct cltape_error why = *error;
        cltape_error_set(error, "cannot index %s: %s; set XDG_CACHE_HOME to a folder with room",
                         index->trace, why.message);
    }
    return outcome == CLTAPE_INDEXED;
}

struct cltape_index *cltape_index_open(const char *trace, struct cltape_error *error)
{
    struct cltape_reader *reader = cltape_reader_open(trace, error);
    if (!reader)
        return NULL;
    g_autoptr(cltape_index) index = g_new0(struct cltape_index, 1);
    index->trace = g_strdup(trace);
    index->is_complete = cltape_reader_facts(reader)->complete;
    index->fingerprint = cltape_reader_facts(reader)->fingerprint;
    index->cached_path = cached_path_of(trace, index->fingerprint);
    cltape_reader_close(reader);
    index->database = open_cached(index->cached_path);
    return index->database || cltape_index_rebuild(index, error) ? g_steal_pointer(&index) : NULL;
}

void cltape_index_close(struct cltape_index *index)
{
    sqlite3_close(index->database);
    g_free(index->cached_path);
    g_free(index->trace);
    g_free(index);
}
