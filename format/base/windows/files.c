#include "format/base/files.h"

#include "format/base/windows/wide.h"

#include <errno.h>
#include <io.h>
#include <stdlib.h>

FILE *cltape_file_open(const char *path)
{
    wchar_t *wide = cltape_widen(path);
    FILE *file = wide ? _wfopen(wide, L"rbN") : NULL;
    free(wide);
    return file;
}

bool cltape_file_read_at(FILE *file, uint64_t offset, void *to, size_t size)
{
    _lock_file(file);
    errno = 0;
    bool is_read = fseeko(file, (off_t)offset, SEEK_SET) == 0 && fread(to, 1, size, file) == size;
    _unlock_file(file);
    return is_read;
}

bool cltape_file_sync(FILE *file)
{
    return GetFileType((HANDLE)_get_osfhandle(_fileno(file))) != FILE_TYPE_DISK ||
           _commit(_fileno(file)) == 0;
}
