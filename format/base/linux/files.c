#include "format/base/files.h"

#include <errno.h>
#include <unistd.h>

FILE *cltape_file_open(const char *path)
{
    return fopen(path, "rbe");
}

bool cltape_file_sync(FILE *file)
{
    return fdatasync(fileno(file)) == 0 || errno == EINVAL;
}
