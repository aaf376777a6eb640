#include "recorder/collector/output.h"

#include "format/base/linux/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    OWNER_ONLY = 0600
};

/* The output as the command found it. The collector is forked later, and has none of the command's
 * descriptors. */
static struct cltape_destination destination;
static struct stat original;

/* Creates a test file in the output's folder. It has no name, or one of its own, so that it cannot
 * get in another recording's way. */
static int try_creating_beside(const char *path)
{
    char folder[PATH_MAX], *test_file;
    snprintf(folder, sizeof folder, "%s", path);
    const char *parent = dirname(folder);
    int file = open(parent, O_TMPFILE | O_WRONLY | O_CLOEXEC, OWNER_ONLY);
    if (file < 0 && asprintf(&test_file, "%s/.cltape-XXXXXX", parent) >= 0) {
        if ((file = mkostemp(test_file, O_CLOEXEC)) >= 0)
            unlink(test_file);
        free(test_file);
    }
    return file >= 0 && close(file) == 0 ? 0 : errno;
}

int cltape_trace_file_prepare(const char *path)
{
    int problem = cltape_destination_find(path, &destination);
    if (problem)
        return problem;
    cltape_destination_reserve(&destination);
    if (stat(destination.path, &original) != 0)
        return try_creating_beside(destination.path);
    return S_ISSOCK(original.st_mode) ? ENXIO : access(destination.path, W_OK) == 0 ? 0 : errno;
}

bool cltape_trace_file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool cltape_trace_file_is_stream(const char *path)
{
    (void)path;
    return destination.is_stream;
}

bool cltape_trace_file_is_device(const char *path)
{
    (void)path;
    return S_ISCHR(original.st_mode);
}

bool cltape_trace_file_is_named(const char *path, const char *name)
{
    return cltape_is_same_file(path, name);
}

bool cltape_trace_file_is_inherited(const char *path)
{
    return cltape_is_same_file(path, "/dev/stdin") || cltape_is_same_file(path, "/dev/stdout") ||
           cltape_is_same_file(path, "/dev/stderr");
}

/* The lock keeps other recordings and commands away. A file system without locks is no obstacle. */
static bool lock(int file)
{
    return flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* Another command may also have replaced the file between its opening and its locking. */
static bool is_unchanged(int file, const char *path)
{
    struct stat opened, named;
    return fstat(file, &opened) == 0 && stat(path, &named) == 0 &&
           cltape_is_same_version(&opened, &named) &&
           (!opened.st_size || cltape_is_same_version(&opened, &original));
}

static FILE *give_up(int file, int problem)
{
    close(file);
    errno = problem;
    return NULL;
}

FILE *cltape_trace_file_open(const char *path)
{
    int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | (destination.is_stream ? O_APPEND : O_CREAT);
    int file = open(destination.path, flags, OWNER_ONLY);
    if (file < 0)
        return NULL;
    if (!cltape_trace_file_is_device(path) && !lock(file))
        return give_up(file, EBUSY);
    if (!destination.is_stream) {
        if (!is_unchanged(file, destination.path))
            return give_up(file, EBUSY);
        if (ftruncate(file, 0) != 0)
            return give_up(file, errno);
        fchmod(file, OWNER_ONLY);
        /* The first close after a truncation has ext4 write out all of the file, so it comes now.
         */
        close(open(destination.path, O_WRONLY | O_CLOEXEC));
    }
    return fdopen(file, "wb");
}

FILE *cltape_trace_file_create(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    if (file < 0)
        return NULL;
    return lock(file) ? fdopen(file, "wb") : give_up(file, EEXIST);
}

char *cltape_trace_file_resolve(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : strdup(path);
}

int cltape_trace_file_rename(const char *from, const char *to)
{
    return rename(from, to) == 0 ? 0 : errno;
}

void cltape_trace_file_remove(const char *path)
{
    unlink(path);
}

void cltape_trace_file_sync_name(const char *path)
{
    char *real = realpath(path, NULL);
    int folder = real ? open(dirname(real), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    free(real);
}
