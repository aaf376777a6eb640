#include "recorder/collector/output.h"

#include "recorder/record.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXTENSION ".cltape"

/* Traces hold the user's data. */
enum {
    OWNER_ONLY = 0600
};

/* An errno, or 0. Only trying tells for sure whether a file can be made. */
static int try_writing(const char *path)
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

bool cltape_output_check(const char *path, struct cltape_error *error)
{
    int problem = try_writing(path);
    return !problem || CLTAPE_FAIL(error, "cannot write %s: %s; name another file with -o", path,
                                   strerror(problem));
}

char *cltape_numbered_path(const char *path)
{
    size_t length = strlen(path), stem = length;
    if (length > strlen(EXTENSION) && strcmp(path + length - strlen(EXTENSION), EXTENSION) == 0)
        stem -= strlen(EXTENSION);
    for (unsigned number = 2;; number++) {
        char *numbered;
        struct stat status;
        if (asprintf(&numbered, "%.*s.%u" EXTENSION, (int)stem, path, number) < 0)
            return NULL;
        if (lstat(numbered, &status) != 0)
            return numbered;
        free(numbered);
    }
}

static bool is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

FILE *cltape_output_open(const char *output, bool is_first, char **path)
{
    bool is_numbered = !is_first && !is_special(output);
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (is_numbered ? O_EXCL : O_TRUNC);
    int file;
    *path = NULL;
    do {
        free(*path);
        *path = is_numbered ? cltape_numbered_path(output) : strdup(output);
        file = *path ? open(*path, flags, OWNER_ONLY) : -1;
    } while (file < 0 && errno == EEXIST);
    if (file < 0)
        return NULL;
    if (!is_special(*path))
        fchmod(file, OWNER_ONLY);
    return fdopen(file, "wb");
}

void cltape_output_sync_name(const char *path)
{
    char *real = realpath(path, NULL);
    int folder = real ? open(dirname(real), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    free(real);
}
