#include "format/base/linux/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40 /* as in Linux */
};

static int join(char joined[PATH_MAX], const char *folder, const char *name)
{
    bool needs_slash = *folder && strcmp(folder, "/") != 0;
    int length = snprintf(joined, PATH_MAX, "%s%s%s", folder, needs_slash ? "/" : "", name);
    return length < PATH_MAX ? 0 : ENAMETOOLONG;
}

/* Resolves all parts of the path but the last, and stores the resolved folder in `folder` too. */
static int resolve_folder(char path[PATH_MAX], char folder[PATH_MAX])
{
    char copy[PATH_MAX];
    memcpy(copy, path, PATH_MAX);
    char *slash = strrchr(copy, '/');
    const char *name = slash ? slash + 1 : copy;
    if (!*name)
        return slash ? EISDIR : ENOENT;
    return realpath(dirname(path), folder) ? join(path, folder, name) : errno;
}

static int take_descriptor(struct cltape_destination *destination)
{
    if (access(destination->path, F_OK) != 0)
        return EBADF;
    destination->is_stream = true;
    destination->descriptor = (int)strtol(strrchr(destination->path, '/') + 1, NULL, 10);
    return (fcntl(destination->descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY ? EBADF : 0;
}

static int take_file(struct cltape_destination *destination)
{
    struct stat status;
    if (stat(destination->path, &status) != 0)
        return errno == ENOENT ? 0 : errno;
    destination->is_stream = !S_ISREG(status.st_mode);
    return S_ISDIR(status.st_mode) ? EISDIR : access(destination->path, W_OK) == 0 ? 0 : errno;
}

/* realpath would fail on a link to a file that is yet to be made, and pass through /dev/fd. */
int cltape_destination_find(const char *path, struct cltape_destination *destination)
{
    *destination = (struct cltape_destination){.descriptor = -1};
    char descriptors[PATH_MAX], folder[PATH_MAX], link[PATH_MAX];
    bool has_descriptors = realpath("/proc/self/fd", descriptors);
    int failure = join(destination->path, "", path);
    for (int i = 0; !failure && i < MOST_LINKS; i++) {
        if ((failure = resolve_folder(destination->path, folder)))
            break;
        if (has_descriptors && strcmp(folder, descriptors) == 0)
            return take_descriptor(destination);
        ssize_t length = readlink(destination->path, link, sizeof link - 1);
        if (length < 0)
            return take_file(destination);
        link[length] = '\0';
        failure = join(destination->path, *link == '/' ? "" : folder, link);
    }
    return failure ? failure : ELOOP;
}

void cltape_destination_reserve(struct cltape_destination *destination)
{
    static int reserved = -1;
    if (destination->descriptor != STDOUT_FILENO)
        return;
    if (reserved < 0) {
        fflush(stdout);
        reserved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    destination->descriptor = reserved;
    char *number = strrchr(destination->path, '/') + 1;
    snprintf(number, (size_t)(destination->path + PATH_MAX - number), "%d", reserved);
}

bool cltape_is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    if (stat(first, &a) == 0 && stat(second, &b) == 0)
        return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    struct cltape_destination one, other;
    return cltape_destination_find(first, &one) == 0 &&
           cltape_destination_find(second, &other) == 0 && strcmp(one.path, other.path) == 0;
}

bool cltape_is_same_version(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino &&
           first->st_size == second->st_size && first->st_mtim.tv_sec == second->st_mtim.tv_sec &&
           first->st_mtim.tv_nsec == second->st_mtim.tv_nsec;
}
