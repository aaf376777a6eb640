#include "recorder/includes/files.h"

#include "recorder/includes/path.h"
#include "recorder/os/disk.h"

enum {
    MAX_BYTES_READ = 128 << 20,
    STEPS_PER_LOOKUP = 32
};

static struct cltape_text *add_text(struct cltape_files *files, const char *bytes, size_t size)
{
    struct cltape_text *text = cltape_workspace_alloc(files->workspace, sizeof *text);
    if (text)
        *text = (struct cltape_text){.bytes = bytes, .size = size};
    return text;
}

static struct cltape_file *add_file(struct cltape_files *files, enum cltape_input_kind kind,
                                    const char *path, struct cltape_text *text)
{
    struct cltape_file *file = cltape_workspace_alloc(files->workspace, sizeof *file);
    if (file)
        *file = (struct cltape_file){.kind = kind, .path = path, .text = text};
    return file;
}

static void **embedded_slot(struct cltape_files *files, char *path)
{
    if (!path)
        return NULL;
    cltape_path_collapse(path);
    return cltape_table_slot(files->workspace, &files->embedded, path, strlen(path));
}

void cltape_files_embed(struct cltape_files *files, const char *name, const char *text, size_t size)
{
    char *path = cltape_path_join(files->workspace, "", name);
    void **slot = embedded_slot(files, path);
    if (slot && !*slot)
        *slot = add_file(files, CLTAPE_INPUT_EMBEDDED, path, add_text(files, text, size));
}

struct cltape_file *cltape_files_find_embedded(struct cltape_files *files, char *path)
{
    void **slot = files->embedded.root ? embedded_slot(files, path) : NULL;
    return slot ? *slot : NULL;
}

static struct cltape_text *read_text(struct cltape_files *files, const char *path,
                                     uint64_t size_on_disk)
{
    if (size_on_disk > MAX_BYTES_READ - files->bytes_read)
        return NULL;
    size_t size = (size_t)size_on_disk;
    files->bytes_read += size;
    char *bytes = cltape_arena_alloc(files->storage, size + 1, 1);
    if (!bytes) {
        cltape_workspace_fail(files->workspace);
        return NULL;
    }
    if (!cltape_disk_read(path, bytes, &size))
        return NULL;
    bytes[size] = '\0';
    return add_text(files, bytes, size);
}

static struct cltape_text *find_text(struct cltape_files *files, const char *path)
{
    struct cltape_disk_file file;
    enum cltape_disk_entry entry = cltape_disk_examine(path, &file);
    if (entry == CLTAPE_DISK_ABSENT)
        return NULL;

    void **slot = NULL;
    if (entry == CLTAPE_DISK_FILE) {
        slot = cltape_table_slot(files->workspace, &files->by_identity, file.identity,
                                 sizeof file.identity);
    }
    if (slot && !*slot)
        *slot = read_text(files, path, file.size);
    if (slot && *slot)
        return *slot;
    files->workspace->incomplete = true;
    return NULL;
}

static struct cltape_file *add_disk_file(struct cltape_files *files, const char *path)
{
    struct cltape_text *text = find_text(files, path);
    if (!text)
        return NULL;
    const char *kept_path = cltape_arena_copy(files->storage, path, strlen(path));
    if (!kept_path)
        cltape_workspace_fail(files->workspace);
    struct cltape_file *file = add_file(files, CLTAPE_INPUT_ON_DISK, kept_path, text);
    bool listed = cltape_workspace_append(files->workspace, &files->on_disk, &file, sizeof file);
    return listed ? file : NULL;
}

struct cltape_file *cltape_files_load(struct cltape_files *files, const char *path)
{
    void **slot =
        path ? cltape_table_slot(files->workspace, &files->by_path, path, strlen(path)) : NULL;
    if (slot && !*slot && cltape_workspace_spend(files->workspace, STEPS_PER_LOOKUP))
        *slot = add_disk_file(files, path);
    return slot ? *slot : NULL;
}

void cltape_files_release(struct cltape_files *files)
{
    cltape_buffer_release(&files->on_disk);
}
