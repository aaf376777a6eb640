#include "replayer/targets/driver_hash.h"

#include "common/output_folder.h"
#include "format/call/linux/driver_files.h"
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
