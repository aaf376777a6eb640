#include "format/base/files.h"

#include <errno.h>
#include <unistd.h>

FILE *cltape_file_open(const char *path)
{
    return fopen(path, "rbe");
}

bool cltape_file_read_at(FILE *file, uint64_t offset, void *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        errno = 0;
        ssize_t part = pread(fileno(file), (char *)to + done, size - done, (off_t)(offset + done));
        if (part <= 0 && errno != EINTR)
            return false;
        done += part > 0 ? (size_t)part : 0;
    }
    return true;
}

bool cltape_file_sync(FILE *file)
{
    return fdatasync(fileno(file)) == 0 || errno == EINVAL;
}
