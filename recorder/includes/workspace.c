#include "recorder/includes/workspace.h"

#include <string.h>

bool cltape_workspace_spend(struct cltape_workspace *workspace, size_t steps)
{
    if (steps >= workspace->steps_left) {
        workspace->steps_left = 0;
        workspace->incomplete = true;
        return false;
    }
    workspace->steps_left -= steps;
    return true;
}

void cltape_workspace_fail(struct cltape_workspace *workspace)
{
    workspace->steps_left = 0;
    workspace->out_of_memory = true;
}

void *cltape_workspace_alloc(struct cltape_workspace *workspace, size_t size)
{
    if (!cltape_workspace_spend(workspace, 1 + size / CLTAPE_BYTES_PER_STEP))
        return NULL;
    void *room = cltape_arena_alloc(&workspace->arena, size, 1);
    if (!room) {
        cltape_workspace_fail(workspace);
        return NULL;
    }
    return memset(room, 0, size);
}

bool cltape_workspace_append(struct cltape_workspace *workspace, struct cltape_buffer *buffer,
                             const void *bytes, size_t size)
{
    if (!cltape_workspace_spend(workspace, 1 + size / CLTAPE_BYTES_PER_STEP))
        return false;
    cltape_buffer_append(buffer, bytes, size);
    if (buffer->failed)
        cltape_workspace_fail(workspace);
    return !buffer->failed;
}

void *cltape_workspace_keep(struct cltape_workspace *workspace, struct cltape_buffer *buffer)
{
    void *copy = cltape_workspace_alloc(workspace, buffer->size + 1);
    if (copy && buffer->size)
        memcpy(copy, buffer->data, buffer->size);
    cltape_buffer_release(buffer);
    return copy;
}

const char *const *cltape_workspace_keep_list(struct cltape_workspace *workspace,
                                              struct cltape_buffer *buffer)
{
    if (buffer->size &&
        cltape_workspace_append(workspace, buffer, &(const char *){NULL}, sizeof(const char *)))
        return cltape_workspace_keep(workspace, buffer);
    cltape_buffer_release(buffer);
    return NULL;
}

/* A table is a trie over the bits of the key's hash. It never has to grow, which suits an arena. */

enum {
    BRANCH_BITS = 2,
    USUAL_DEPTH = 16
};

struct cltape_table_entry {
    struct cltape_table_entry *children[1 << BRANCH_BITS];
    void *value;
    size_t size;
    char key[];
};

static uint64_t hash_bytes(const uint8_t *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

void **cltape_table_slot(struct cltape_workspace *workspace, struct cltape_table *table,
                         const void *key, size_t size)
{
    struct cltape_table_entry **link = &table->root;
    size_t depth = 0;
    for (uint64_t hash = hash_bytes(key, size); *link; hash <<= BRANCH_BITS, depth++) {
        if ((*link)->size == size && memcmp((*link)->key, key, size) == 0)
            break;
        link = &(*link)->children[hash >> (64 - BRANCH_BITS)];
    }
    if (!cltape_workspace_spend(workspace, depth / USUAL_DEPTH + size / CLTAPE_BYTES_PER_STEP))
        return NULL;
    if (!*link) {
        *link = cltape_workspace_alloc(workspace, sizeof **link + size);
        if (!*link)
            return NULL;
        (*link)->size = size;
        memcpy((*link)->key, key, size);
    }
    return &(*link)->value;
}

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
