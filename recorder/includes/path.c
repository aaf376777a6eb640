#include "recorder/includes/path.h"

#include <string.h>

bool cltape_path_is_absolute(const struct cltape_workspace *workspace, int first, int second)
{
    bool is_letter = (first | ' ') >= 'a' && (first | ' ') <= 'z';
    return first == '/' ||
           (workspace->has_windows_paths && (first == '\\' || (is_letter && second == ':')));
}

const char *cltape_path_read(struct cltape_workspace *workspace, const char *written)
{
    char *path = workspace->has_windows_paths && *written
                     ? cltape_workspace_alloc(workspace, strlen(written) + 2)
                     : NULL;
    if (!path)
        return written;
    bool has_drive = written[1] == ':' && cltape_path_is_absolute(workspace, written[0], ':');
    path[0] = '/';
    memcpy(path + has_drive, written, strlen(written) + 1);
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

static char *append_parts(char *path, char *end, const char *parts, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t length = strcspn(parts + at, "/");
        if (length > 1 || (length == 1 && parts[at] != '.')) {
            if (end > path && end[-1] != '/')
                *end++ = '/';
            memcpy(end, parts + at, length);
            end += length;
        }
        at += length + 1;
    }
    return end;
}

static char *compose(struct cltape_workspace *workspace, const char *folder, size_t folder_size,
                     const char *name)
{
    if (name[0] == '/')
        folder_size = 0;
    char *path = cltape_workspace_alloc(workspace, folder_size + strlen(name) + 2);
    if (!path)
        return NULL;
    char *end = path;
    const char *start = folder_size ? folder : name;
    if (start[0] == '/')
        *end++ = '/';
    if (workspace->has_windows_paths && start[0] == '/' && start[1] == '/')
        *end++ = '/'; /* a server's name follows */
    end = append_parts(path, end, folder, folder_size);
    append_parts(path, end, name, strlen(name));
    return path;
}

char *cltape_path_join(struct cltape_workspace *workspace, const char *folder, const char *name)
{
    return compose(workspace, folder, strlen(folder), name);
}

char *cltape_path_beside(struct cltape_workspace *workspace, const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    return compose(workspace, file, slash ? (size_t)(slash - file) + 1 : 0, name);
}

void cltape_path_collapse(char *path)
{
    char *end = path;
    size_t removable = 0;
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/");
        size_t size = length + (part[length] == '/');
        bool up = strncmp(part, "../", 3) == 0;
        if (up && removable) {
            do
                end--;
            while (end > path && end[-1] != '/');
            removable--;
        } else {
            memmove(end, part, size);
            end += size;
            removable += !up && length > 0;
        }
        part += size;
    }
    *end = '\0';
}
