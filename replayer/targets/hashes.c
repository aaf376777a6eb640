#include "replayer/targets/hashes.h"

#include "common/output.h"
#include "format/base/hash.h"
#include "format/call/build_options.h"
#include "format/call/linux/driver_files.h"
#include "quirks/rules.h"
#include "replayer/targets/environment.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SMALL_FILE_SIZE = 64 << 10,     /* reading it costs no more than looking it up */
    LARGEST_READ_TRACE = 256 << 20, /* SHA-256 takes about a second for this */
    SETTLING_SECONDS = 2,           /* within this, a second change may leave the same times */
};

/* Compilers start these helper programs. The paths begin at the driver's folder. */
static const char helpers[] =
    "{..,../..}/bin/{ld,ld.lld,*-conda-*-ld,llvm-spirv*,spirv-link,clspv}";

/* Any of these may belong to a driver that has a folder to itself, such as a build tree. */
static const char neighbours[] = "{*.so,*.so.*,*.bc,*.spv,*.rtl,*.pch,*.h,*.cl}";

/* Nobody can set a file's time of change, so this is new after every write. */
static char *version_of(const struct stat *status)
{
    return g_strdup_printf(
        "%jx-%jx-%jx-%jx.%lx-%jx.%lx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
        (uintmax_t)status->st_size, (uintmax_t)status->st_mtim.tv_sec,
        (unsigned long)status->st_mtim.tv_nsec, (uintmax_t)status->st_ctim.tv_sec,
        (unsigned long)status->st_ctim.tv_nsec);
}

/* A hash is kept as the text of a symbolic link, which appears whole or not at all. */
static uint64_t recall(int descriptor, const struct stat *status, const char *kind,
                       cltape_file_hasher hasher)
{
    if (status->st_size <= SMALL_FILE_SIZE)
        return hasher(descriptor, status);
    g_autofree char *folder = cltape_cache_folder(CLTAPE_HASHES_FOLDER);
    g_autofree char *version = version_of(status);
    g_autofree char *path = g_strdup_printf("%s/%s-%s", folder, kind, version);
    g_autofree char *known = g_file_read_link(path, NULL);
    if (known)
        return g_ascii_strtoull(known, NULL, 16);
    bool has_settled = time(NULL) > status->st_ctim.tv_sec + SETTLING_SECONDS;
    uint64_t hash = hasher(descriptor, status);
    g_autofree char *text = g_strdup_printf("%" G_GINT64_MODIFIER "x", hash);
    if (hash && has_settled && g_mkdir_with_parents(folder, S_IRWXU) == 0 &&
        symlink(text, path) != 0)
        g_debug("%s is not remembered", path);
    return hash;
}

static uint64_t read_part(int descriptor, const struct stat *status)
{
    return cltape_file_range_hash(descriptor, 0, status->st_size);
}

static uint64_t hash_part(int descriptor, const struct stat *status)
{
    return recall(descriptor, status, "part", read_part);
}

/* Settings such as POCL_PATH_LLVM_SPIRV name programs that the compiler runs. */
static uint64_t hash_named_programs(const struct cltape_target *target)
{
    g_auto(GStrv) settings = cltape_environment_settings(target);
    uint64_t sum = 0;
    for (char **setting = settings; *setting; setting++) {
        const char *value = strchr(*setting, '=') + 1;
        if (strchr(value, '/') && g_file_test(value, G_FILE_TEST_IS_EXECUTABLE))
            sum += cltape_path_hash(value, hash_part);
    }
    return sum;
}

uint64_t cltape_driver_hash(const char *library, const struct cltape_value *libraries,
                            const struct cltape_target *target)
{
    uint64_t sum = hash_named_programs(target);
    for (size_t i = 0; i < cltape_value_length(libraries); i++)
        sum += cltape_library_hash(cltape_value_text(&libraries->items[i]), hash_part);
    g_autofree char *real = realpath(library, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : library);
    if (!g_regex_match_simple("/lib(32|64)?(/[^/]+-linux-[^/]+)?$", folder, G_REGEX_RAW, 0))
        sum += cltape_matches_hash(folder, neighbours, hash_part);
    return sum + cltape_matches_hash(folder, helpers, hash_part) +
           cltape_path_hash("/usr/bin/ld", hash_part);
}

uint64_t cltape_added_libraries_hash(const struct cltape_value *before,
                                     const struct cltape_value *after)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < cltape_value_length(before); i++)
        g_hash_table_add(known, (void *)cltape_value_text(&before->items[i]));
    uint64_t sum = 0;
    for (size_t i = 0; i < cltape_value_length(after); i++) {
        const char *library = cltape_value_text(&after->items[i]);
        if (!g_hash_table_contains(known, library))
            sum += cltape_library_hash(library, hash_part);
    }
    return sum;
}

/* A huge trace is known by its inode and times, so a copy of it counts as another. */
static uint64_t read_trace(int descriptor, const struct stat *status)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar piece[SMALL_FILE_SIZE];
    ssize_t got = -1;
    while (status->st_size <= LARGEST_READ_TRACE &&
           (got = read(descriptor, piece, sizeof piece)) > 0)
        g_checksum_update(checksum, piece, got);
    g_autofree char *version = version_of(status);
    if (got < 0)
        g_checksum_update(checksum, (guchar *)version, -1);
    g_autofree char *digits = g_strndup(g_checksum_get_string(checksum), 2 * sizeof(uint64_t));
    return g_ascii_strtoull(digits, NULL, 16);
}

static uint64_t hash_trace(int descriptor, const struct stat *status)
{
    return recall(descriptor, status, "trace", read_trace);
}

uint64_t cltape_trace_hash(const char *trace)
{
    return cltape_path_hash(trace, hash_trace);
}

enum {
    MOST_FILES = 10000,
    PROBED_SIZE = 4096, /* a file with a NUL among this many first bytes is not text */
};

/* A build may include any file of a folder, but these change while a suite runs there. */
static const char outputs[] = "^\\.|\\.(log|out|err|xml|html|json|cltape|db(-\\w+)?)$";

struct header_search {
    GRegex *directive; /* its first group is the included name */
    GHashTable *seen;  /* real paths */
    uint64_t sum;
};

static void add_path(struct header_search *search, const char *path);

static void add_included(struct header_search *search, const char *text, size_t size,
                         const char *folder)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(search->directive, text, (gssize)size, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *path =
            g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
        add_path(search, path);
    }
}

static void add_file(struct header_search *search, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    const char *text = size ? g_mapped_file_get_contents(file) : "";
    if (memchr(text, 0, MIN(size, PROBED_SIZE)))
        return;
    uint64_t facts[] = {cltape_hash(path, strlen(path)).low, cltape_hash(text, size).low};
    search->sum += cltape_hash(facts, sizeof facts).low;
    g_autofree char *folder = g_path_get_dirname(path);
    add_included(search, text, size, folder);
}

static void add_folder(struct header_search *search, const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        if (!g_regex_match_simple(outputs, name, G_REGEX_RAW, 0))
            add_path(search, entry);
    }
}

static bool has_too_many(const struct header_search *search)
{
    return g_hash_table_size(search->seen) > MOST_FILES;
}

static void add_path(struct header_search *search, const char *path)
{
    char *real = has_too_many(search) ? NULL : realpath(path, NULL);
    if (!real || !g_hash_table_add(search->seen, real))
        return;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        add_folder(search, path);
    else if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        add_file(search, path);
}

/* Options may also follow an equals sign, as they do in a target's setting. */
static void add_options(struct header_search *search, const char *text)
{
    for (struct cltape_build_option option; cltape_build_option_next(&text, false, &option);) {
        const char *equals = memchr(option.begin, '=', (size_t)(option.end - option.begin));
        if (cltape_build_option_names_path(&option)) {
            g_autofree char *path = g_malloc0((size_t)(option.value_end - option.value.at) + 1);
            cltape_build_option_value(&option, path, NULL);
            add_path(search, path + strspn(path, "="));
        } else if (equals) {
            text = equals + 1;
        }
    }
}

/* The text may be options or source. */
static void add_text(struct header_search *search, const char *text)
{
    add_options(search, text);
    add_included(search, text, strlen(text), ".");
}

/* Only what a rule puts into a build counts. For OLD => NEW, that is the second half. */
static void add_rule(struct header_search *search, const struct cltape_rule *rule)
{
    const uint64_t pairs = CLTAPE_KEY_BIT(replace_options) | CLTAPE_KEY_BIT(replace_source),
                   additions = CLTAPE_COMPILER_KEYS & ~CLTAPE_KEY_BIT(remove_options);
    CLTAPE_FOR_ALL_SETTINGS (setting, rule) {
        if (!(additions >> setting->key & 1) || !setting->texts)
            continue;
        g_autofree char *text = g_strjoinv(" ", setting->texts + (pairs >> setting->key & 1));
        add_text(search, text);
    }
}

uint64_t cltape_user_headers_hash(const char *build_options, const GPtrArray *rules,
                                  const struct cltape_target *target)
{
    g_autoptr(GRegex) directive =
        g_regex_new("#\\s*include\\s*[\"<]([^\">\\n]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    struct header_search search = {directive, seen, 0};
    add_text(&search, build_options ? build_options : "");
    for (guint i = 0; rules && i < rules->len; i++)
        if (!((const struct cltape_rule *)rules->pdata[i])->is_shipped)
            add_rule(&search, rules->pdata[i]);
    g_auto(GStrv) settings = cltape_environment_settings(target);
    for (char **setting = settings; *setting; setting++)
        add_text(&search, *setting);
    return has_too_many(&search) ? (uint64_t)g_get_real_time() : search.sum;
}
