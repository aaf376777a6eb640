#include "recorder/os/disk.h"

#include "format/base/windows/wide.h"

#include <stdlib.h>
#include <string.h>

/* The working directory's parts are UTF-8, but the program may have written its own in its code
 * page. */
static wchar_t *native_path(const char *path)
{
    bool has_drive = path[0] == '/' && path[1] && path[2] == ':';
    path += has_drive;
    int room = (int)strlen(path) + 2, used = 0;
    wchar_t *wide = calloc((size_t)room, sizeof *wide);
    while (wide && *path) {
        int size = (int)strcspn(path, "/");
        int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, size, wide + used,
                                         room - used);
        used +=
            length ? length : MultiByteToWideChar(CP_ACP, 0, path, size, wide + used, room - used);
        wide[used++] = path[size] ? L'\\' : L'\0';
        path += size + (path[size] != '\0');
    }
    return wide;
}

/* With an `access` of 0, this opens folders too, and blocks nobody else. */
static HANDLE open_file(const char *path, DWORD access)
{
    wchar_t *wide = native_path(path);
    HANDLE file =
        wide ? CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                           NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL)
             : INVALID_HANDLE_VALUE;
    free(wide);
    return file;
}

enum cltape_disk_entry cltape_disk_examine(const char *path, struct cltape_disk_file *file)
{
    HANDLE handle = open_file(path, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return CLTAPE_DISK_ABSENT;
    BY_HANDLE_FILE_INFORMATION status;
    bool is_on_disk =
        GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &status);
    CloseHandle(handle);
    if (!is_on_disk)
        return CLTAPE_DISK_UNUSABLE;
    uint64_t index = (uint64_t)status.nFileIndexHigh << 32 | status.nFileIndexLow;
    /* Some network drives give all files one index. */
    uint64_t volume = (uint64_t)status.dwVolumeSerialNumber << 32 |
                      (status.ftLastWriteTime.dwLowDateTime ^ status.nFileSizeLow);
    *file = (struct cltape_disk_file){{volume, index},
                                      (uint64_t)status.nFileSizeHigh << 32 | status.nFileSizeLow};
    return status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? CLTAPE_DISK_ABSENT
                                                              : CLTAPE_DISK_FILE;
}

bool cltape_disk_read(const char *path, char *bytes, size_t *size)
{
    HANDLE file = open_file(path, GENERIC_READ);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    DWORD count = 0;
    bool is_read =
        GetFileType(file) == FILE_TYPE_DISK && ReadFile(file, bytes, (DWORD)*size, &count, NULL);
    CloseHandle(file);
    *size = count;
    return is_read;
}
