#include "recorder/collector/output.h"

#include "format/base/windows/wide.h"
#include "recorder/collector/windows/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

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
    case ERROR_SHARING_VIOLATION:
        return EBUSY;
    case ERROR_DISK_FULL:
        return ENOSPC;
    default:
        return EACCES;
    }
}

/* What the output was when the recording began; all zeroes if it did not exist. */
static BY_HANDLE_FILE_INFORMATION original;

/* Returns NULL and sets errno on failure. While one recording has a file open, no other can open
 * it. */
static HANDLE open_file(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t *wide = cltape_widen(path);
    DWORD sharing = FILE_SHARE_READ | FILE_SHARE_DELETE |
                    (access && !cltape_trace_file_is_device(path) ? 0 : FILE_SHARE_WRITE);
    HANDLE file = CreateFileW(wide, access, sharing, cltape_owner_only(), disposition, flags, NULL);
    int problem = errno_of(GetLastError());
    free(wide);
    errno = problem;
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

static FILE *stream_of(HANDLE file)
{
    return file ? _fdopen(_open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT), "wb") : NULL;
}

static bool describe(const char *path, BY_HANDLE_FILE_INFORMATION *facts)
{
    HANDLE file = open_file(path, 0, OPEN_EXISTING, 0);
    bool is_known = file && GetFileInformationByHandle(file, facts);
    if (file)
        CloseHandle(file);
    return is_known;
}

static bool is_same_file(const BY_HANDLE_FILE_INFORMATION *a, const BY_HANDLE_FILE_INFORMATION *b)
{
    return a->dwVolumeSerialNumber == b->dwVolumeSerialNumber &&
           a->nFileIndexHigh == b->nFileIndexHigh && a->nFileIndexLow == b->nFileIndexLow;
}

static void get_full_name(const char *path, wchar_t full[MAX_PATH])
{
    wchar_t *wide = cltape_widen(path);
    *full = L'\0';
    GetFullPathNameW(wide, MAX_PATH, full, NULL);
    free(wide);
}

static int try_opening(const char *path, DWORD disposition, DWORD flags)
{
    HANDLE file = open_file(path, GENERIC_WRITE, disposition, flags);
    if (file)
        CloseHandle(file);
    return file || errno == EBUSY ? 0 : errno;
}

/* The test file has a name of its own, so that it cannot get in another recording's way. */
static int try_creating_beside(const char *path)
{
    char *test_file;
    if (asprintf(&test_file, "%s.%lu", path, GetCurrentProcessId()) < 0)
        return ENOMEM;
    int problem = try_opening(test_file, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE);
    free(test_file);
    return problem == EEXIST ? 0 : problem;
}

int cltape_trace_file_prepare(const char *path)
{
    if (cltape_trace_file_is_stream(path))
        return 0;
    describe(path, &original);
    return cltape_trace_file_exists(path) ? try_opening(path, OPEN_EXISTING, 0)
                                          : try_creating_beside(path);
}

bool cltape_trace_file_exists(const char *path)
{
    wchar_t *wide = cltape_widen(path);
    bool exists = GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
    free(wide);
    return exists;
}

/* The full names of NUL, CON and the like are in the namespace of devices. */
bool cltape_trace_file_is_stream(const char *path)
{
    wchar_t full[MAX_PATH];
    get_full_name(path, full);
    return wcsncmp(full, L"\\\\.\\", 4) == 0;
}

bool cltape_trace_file_is_device(const char *path)
{
    static const wchar_t pipes[] = L"\\\\.\\pipe\\";
    wchar_t full[MAX_PATH];
    get_full_name(path, full);
    return cltape_trace_file_is_stream(path) && _wcsnicmp(full, pipes, wcslen(pipes)) != 0;
}

bool cltape_trace_file_is_named(const char *path, const char *name)
{
    BY_HANDLE_FILE_INFORMATION first, second;
    if (!cltape_trace_file_is_stream(name) && describe(path, &first) && describe(name, &second))
        return is_same_file(&first, &second);
    wchar_t one[MAX_PATH], other[MAX_PATH];
    get_full_name(path, one);
    get_full_name(name, other);
    return *one && _wcsicmp(one, other) == 0;
}

bool cltape_trace_file_is_inherited(const char *path)
{
    const DWORD handles[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    BY_HANDLE_FILE_INFORMATION file, inherited;
    for (size_t i = 0; i < ARRAYSIZE(handles); i++)
        if (GetFileType(GetStdHandle(handles[i])) == FILE_TYPE_DISK &&
            GetFileInformationByHandle(GetStdHandle(handles[i]), &inherited) &&
            describe(path, &file) && is_same_file(&file, &inherited))
            return true;
    return false;
}

static bool is_unchanged(HANDLE file)
{
    BY_HANDLE_FILE_INFORMATION now;
    return GetFileInformationByHandle(file, &now) &&
           ((!now.nFileSizeLow && !now.nFileSizeHigh) ||
            (is_same_file(&now, &original) &&
             CompareFileTime(&now.ftLastWriteTime, &original.ftLastWriteTime) == 0 &&
             now.nFileSizeLow == original.nFileSizeLow));
}

FILE *cltape_trace_file_open(const char *path)
{
    bool is_stream = cltape_trace_file_is_stream(path);
    HANDLE file = open_file(path, GENERIC_WRITE, is_stream ? OPEN_EXISTING : OPEN_ALWAYS, 0);
    if (!file || is_stream)
        return stream_of(file);
    if (!is_unchanged(file) || !SetEndOfFile(file)) {
        CloseHandle(file);
        errno = EBUSY;
        return NULL;
    }
    /* A file that was there keeps its rights otherwise. */
    wchar_t *wide = cltape_widen(path);
    if (cltape_owner_only())
        SetFileSecurityW(wide, DACL_SECURITY_INFORMATION,
                         cltape_owner_only()->lpSecurityDescriptor);
    free(wide);
    return stream_of(file);
}

FILE *cltape_trace_file_create(const char *path)
{
    return stream_of(open_file(path, GENERIC_WRITE, CREATE_NEW, 0));
}

char *cltape_trace_file_resolve(const char *path)
{
    return strdup(path);
}

int cltape_trace_file_rename(const char *from, const char *to)
{
    wchar_t *old_name = cltape_widen(from), *new_name = cltape_widen(to);
    int problem =
        MoveFileExW(old_name, new_name, MOVEFILE_REPLACE_EXISTING) ? 0 : errno_of(GetLastError());
    free(old_name);
    free(new_name);
    return problem;
}

void cltape_trace_file_remove(const char *path)
{
    wchar_t *wide = cltape_widen(path);
    DeleteFileW(wide);
    free(wide);
}

/* Flushing a file flushes its name too. */
void cltape_trace_file_sync_name(const char *path)
{
    (void)path;
}
