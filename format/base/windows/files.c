#include "format/base/files.h"

#include "format/base/windows/wide.h"

#include <io.h>
#include <stdlib.h>

FILE *cltape_file_open(const char *path)
{
    wchar_t *wide = cltape_widen(path);
    FILE *file = wide ? _wfopen(wide, L"rbN") : NULL;
    free(wide);
    return file;
}

bool cltape_file_sync(FILE *file)
{
    return GetFileType((HANDLE)_get_osfhandle(_fileno(file))) != FILE_TYPE_DISK ||
           _commit(_fileno(file)) == 0;
}
