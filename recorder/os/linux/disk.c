#include "recorder/os/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum cltape_disk_entry cltape_disk_examine(const char *path, struct cltape_disk_file *file)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        bool absent = errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ELOOP ||
                      errno == ENAMETOOLONG;
        return absent ? CLTAPE_DISK_ABSENT : CLTAPE_DISK_UNUSABLE;
    }
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? CLTAPE_DISK_ABSENT : CLTAPE_DISK_UNUSABLE;
    *file = (struct cltape_disk_file){{status.st_dev, status.st_ino}, (uint64_t)status.st_size};
    return CLTAPE_DISK_FILE;
}

static bool read_fully(int descriptor, char *bytes, size_t *size)
{
    for (size_t done = 0; done < *size;) {
        ssize_t count = read(descriptor, bytes + done, *size - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            *size = done;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool cltape_disk_read(const char *path, char *bytes, size_t *size)
{
    /* The path may have become a pipe or a terminal since it was examined. */
    int descriptor;
    do
        descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    while (descriptor < 0 && errno == EINTR);
    if (descriptor < 0)
        return false;

    struct stat status;
    bool done = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                read_fully(descriptor, bytes, size);
    close(descriptor);
    return done;
}
