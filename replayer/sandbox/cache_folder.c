#include "replayer/sandbox/cache_folder.h"

#include "common/cleaner.h"
#include "replayer/targets/target.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum {
    PRUNING_INTERVAL_SECONDS = 10 * 60,
    LONGEST_DISUSE_SECONDS = 30 * 24 * 60 * 60,
    NEEDED_FILES = 32,
};

struct entry {
    const char *path;
    time_t age;
};

static uint64_t size_of(const char *path)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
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
            (disk.f_blocks && disk.f_bavail * disk.f_frsize < CLTAPE_NEEDED_BYTES));
}

void cltape_cache_entry_remove(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        cltape_remove_tree(path);
    close(descriptor);
}

/* Returns the seconds since its last change. A missing path is as old as can be. */
static time_t age_of(const char *path)
{
    struct stat status;
    return time(NULL) - (lstat(path, &status) == 0 ? status.st_mtime : 0);
}

static int compare_ages(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return (a->age > b->age) - (a->age < b->age);
}

static void prune(const char *root, uint64_t largest_total)
{
    g_autoptr(GPtrArray) paths = cltape_list_matches(root, "*");
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    for (guint i = 0; i < paths->len; i++)
        g_array_append_vals(entries, &(struct entry){paths->pdata[i], age_of(paths->pdata[i])}, 1);
    g_array_sort(entries, compare_ages);
    uint64_t total = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        uint64_t size = size_of(entry->path);
        if (entry->age > LONGEST_DISUSE_SECONDS || size > largest_total - total)
            cltape_cache_entry_remove(entry->path);
        else
            total += size;
    }
    /* One trace may have filled the disk, which must not stop the next. */
    for (guint i = entries->len; i-- > 0 && cltape_disk_is_full(root);)
        cltape_cache_entry_remove(g_array_index(entries, struct entry, i).path);
}

void cltape_cache_folder_prune(const char *folder, uint64_t largest_total)
{
    g_autofree char *stamp = g_build_filename(folder, ".pruned", NULL);
    if (ABS(age_of(stamp)) < PRUNING_INTERVAL_SECONDS && !cltape_disk_is_full(folder))
        return;
    g_file_set_contents_full(stamp, "", 0, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR, NULL);
    utimensat(AT_FDCWD, stamp, NULL, 0); /* Writing no bytes leaves the time as it was. */
    prune(folder, largest_total);
}
