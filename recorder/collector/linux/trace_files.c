#include "recorder/collector/trace_files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OWNER_ONLY = 0600
};

int cltape_trace_file_try(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? EISDIR : access(path, W_OK) == 0 ? 0 : errno;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    if (file < 0)
        return errno == EEXIST ? 0 : errno; /* a link to a file that is yet to be made */
    close(file);
    unlink(path);
    return 0;
}

bool cltape_trace_file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool cltape_trace_file_is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

FILE *cltape_trace_file_create(const char *path, bool must_be_new)
{
    int file =
        open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (must_be_new ? O_EXCL : O_TRUNC), OWNER_ONLY);
    if (file < 0)
        return NULL;
    if (!cltape_trace_file_is_special(path))
        fchmod(file, OWNER_ONLY);
    return fdopen(file, "wb");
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
