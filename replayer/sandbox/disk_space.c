#include "replayer/sandbox/disk_space.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A compiler removes its files when it fails, so a disk that was too full need not be quite full
 * afterwards. */
enum {
    NEEDED_BYTES = 16 << 20,
    NEEDED_FILES = 32,
};

uint64_t cltape_folder_size(const char *folder)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return 0;
    uint64_t size = 0;
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
            size +=
                (uint64_t)MAX(entry->fts_statp->st_size, entry->fts_statp->st_blocks * S_BLKSIZE);
    fts_close(walk);
    return size;
}

/* Some file systems count neither blocks nor files. */
bool cltape_disk_is_full(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 &&
           ((disk.f_files && disk.f_favail < NEEDED_FILES) ||
            (disk.f_blocks && disk.f_bavail * disk.f_frsize < NEEDED_BYTES));
}

/* Gives 0 or an errno value. Only trying tells of a quota. */
static int try_to_reserve(const char *folder)
{
    if (cltape_disk_is_full(folder))
        return ENOSPC;
    g_autofree char *path = g_build_filename(folder, ".cltape-XXXXXX", NULL);
    int descriptor = g_mkstemp(path);
    if (descriptor < 0)
        return errno;
    unlink(path);
    int failure = posix_fallocate(descriptor, 0, NEEDED_BYTES);
    close(descriptor);
    return failure;
}

char *cltape_disk_explain_lack(const char *folder, const char *role, const char *variable)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < NEEDED_BYTES)
        return g_strdup_printf("the driver failed while files in %s were limited to %ju bytes; "
                               "raise the limit with ulimit -f",
                               role, (uintmax_t)limit.rlim_cur);
    int failure = try_to_reserve(folder);
    if (failure != ENOSPC && failure != EDQUOT)
        return NULL;
    return g_strdup_printf("the disk that holds %s %s is full (%s), which made the driver fail; "
                           "free some space, or set %s to a folder with room",
                           role, folder, g_strerror(failure), variable);
}
