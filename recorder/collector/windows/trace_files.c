#include "recorder/collector/trace_files.h"

#include "format/base/windows/wide.h"
#include "recorder/collector/windows/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

static int errno_of(DWORD error)
{
    switch (error) {
    case ERROR_FILE_EXISTS:
        return EEXIST;
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return ENOENT;
    case ERROR_INVALID_NAME:
        return EINVAL;
    case ERROR_DISK_FULL:
        return ENOSPC;
    default:
        return EACCES;
    }
}

/* NULL, with errno, if it fails. */
static HANDLE open_file(const char *path, DWORD disposition, DWORD flags)
{
    wchar_t *wide = cltape_widen(path);
    HANDLE file = CreateFileW(wide, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                              cltape_owner_only(), disposition, flags, NULL);
    int problem = errno_of(GetLastError());
    /* A file that was there keeps its rights otherwise. */
    if (file != INVALID_HANDLE_VALUE && disposition == CREATE_ALWAYS && cltape_owner_only() &&
        GetFileType(file) == FILE_TYPE_DISK)
        SetFileSecurityW(wide, DACL_SECURITY_INFORMATION,
                         cltape_owner_only()->lpSecurityDescriptor);
    free(wide);
    errno = problem;
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

int cltape_trace_file_try(const char *path)
{
    bool is_there = cltape_trace_file_exists(path);
    HANDLE file = open_file(path, is_there ? OPEN_EXISTING : CREATE_NEW,
                            is_there ? 0 : FILE_FLAG_DELETE_ON_CLOSE);
    if (!file)
        return errno;
    CloseHandle(file);
    return 0;
}

bool cltape_trace_file_exists(const char *path)
{
    wchar_t *wide = cltape_widen(path);
    bool exists = GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
    free(wide);
    return exists;
}

/* The full name of NUL and its kin is in the namespace of devices. */
bool cltape_trace_file_is_special(const char *path)
{
    wchar_t *wide = cltape_widen(path), full[MAX_PATH] = L"";
    GetFullPathNameW(wide, MAX_PATH, full, NULL);
    free(wide);
    return wcsncmp(full, L"\\\\.\\", 4) == 0;
}

FILE *cltape_trace_file_create(const char *path, bool must_be_new)
{
    HANDLE file = open_file(path, must_be_new ? CREATE_NEW : CREATE_ALWAYS, 0);
    return file ? _fdopen(_open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT), "wb") : NULL;
}

/* Flushing a file flushes its name too. */
void cltape_trace_file_sync_name(const char *path)
{
    (void)path;
}
