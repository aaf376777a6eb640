#include "recorder/includes/search.h"

#include "format/call/record.h"
#include "recorder/os/disk.h"

#include <stdlib.h>

/* Does nothing if `at` is NULL. */
static void add_anchor(struct cltape_include_search *search, struct cltape_buffer *list,
                       const char *at)
{
    if (at)
        cltape_workspace_append(search->workspace, list, &(uintptr_t){(uintptr_t)at},
                                sizeof(uintptr_t));
}

/* The list may be NULL, and ends with NULL. */
static void add_backslashes(struct cltape_include_search *search, const char *const *backslashes)
{
    for (; backslashes && *backslashes; backslashes++)
        add_anchor(search, &search->backslashes, *backslashes);
}

static int compare_addresses(const void *first, const void *second)
{
    uintptr_t left = *(const uintptr_t *)first;
    uintptr_t right = *(const uintptr_t *)second;
    return (left > right) - (left < right);
}

static void sort(struct cltape_buffer *list)
{
    uintptr_t *addresses = CLTAPE_ITEMS(list, uintptr_t);
    size_t count = CLTAPE_ITEM_COUNT(list, uintptr_t);
    if (count == 0)
        return;
    qsort(addresses, count, sizeof *addresses, compare_addresses);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        if (addresses[i] != addresses[distinct - 1])
            addresses[distinct++] = addresses[i];
    }
    list->size = distinct * sizeof *addresses;
}

void cltape_search_sort_anchors(struct cltape_include_search *search)
{
    sort(&search->beginnings);
    sort(&search->backslashes);
}

static size_t count_below(const struct cltape_buffer *list, uintptr_t limit)
{
    size_t low = 0;
    size_t high = CLTAPE_ITEM_COUNT(list, uintptr_t);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (CLTAPE_ITEMS(list, uintptr_t)[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Counts the anchors within a text. Unless `offsets` is NULL, it stores their offsets there, with
 * `mark` added. */
static size_t take_within(const struct cltape_buffer *list, const char *text, size_t size,
                          size_t mark, size_t *offsets)
{
    uintptr_t start = (uintptr_t)text;
    size_t first = count_below(list, start);
    size_t count = count_below(list, start + size) - first;
    for (size_t i = 0; offsets && i < count; i++)
        offsets[i] = CLTAPE_ITEMS(list, uintptr_t)[first + i] - start + mark;
    return count;
}

struct cltape_anchors cltape_search_anchors_in(const struct cltape_include_search *search,
                                               const char *text, size_t size)
{
    size_t count = take_within(&search->beginnings, text, size, 0, NULL) +
                   take_within(&search->backslashes, text, size, 0, NULL);
    size_t *offsets = count ? cltape_arena_alloc(search->storage, count, sizeof *offsets) : NULL;
    if (!offsets)
        return (struct cltape_anchors){0};
    size_t beginnings = take_within(&search->beginnings, text, size, 0, offsets);
    take_within(&search->backslashes, text, size, CLTAPE_ANCHOR_BACKSLASH, offsets + beginnings);
    return (struct cltape_anchors){offsets, count};
}

enum {
    MAX_BYTES_READ = 128 << 20,
    STEPS_PER_LOOKUP = 32
};

static struct cltape_text *add_text(struct cltape_include_search *search, const char *bytes,
                                    size_t size)
{
    struct cltape_text *text = cltape_workspace_alloc(search->workspace, sizeof *text);
    if (text)
        *text = (struct cltape_text){.bytes = bytes, .size = size};
    return text;
}

static struct cltape_file *add_file(struct cltape_include_search *search,
                                    enum cltape_input_kind kind, const char *path,
                                    struct cltape_text *text)
{
    struct cltape_file *file = cltape_workspace_alloc(search->workspace, sizeof *file);
    if (file)
        *file = (struct cltape_file){.kind = kind, .path = path, .text = text};
    return file;
}

static void **embedded_slot(struct cltape_include_search *search, char *path)
{
    if (!path)
        return NULL;
    cltape_path_collapse(path);
    return cltape_table_slot(search->workspace, &search->embedded, path, strlen(path));
}

void cltape_search_embed(struct cltape_include_search *search,
                         const struct cltape_embedded_header *header)
{
    char *path = cltape_path_join(search->workspace, "", header->name);
    void **slot = embedded_slot(search, path);
    if (slot && !*slot)
        *slot = add_file(search, CLTAPE_INPUT_EMBEDDED, path,
                         add_text(search, header->text, header->size));
}

/* This and load_file return NULL if there is no such file. This one may rewrite `path`. */
static struct cltape_file *find_embedded(struct cltape_include_search *search, char *path)
{
    void **slot = search->embedded.root ? embedded_slot(search, path) : NULL;
    return slot ? *slot : NULL;
}

static struct cltape_text *read_text(struct cltape_include_search *search, const char *path,
                                     uint64_t size_on_disk)
{
    if (size_on_disk > MAX_BYTES_READ - search->bytes_read)
        return NULL;
    size_t size = (size_t)size_on_disk;
    search->bytes_read += size;
    char *bytes = cltape_arena_alloc(search->storage, size + 1, 1);
    if (!bytes) {
        cltape_workspace_fail(search->workspace);
        return NULL;
    }
    if (!cltape_disk_read(path, bytes, &size))
        return NULL;
    bytes[size] = '\0';
    return add_text(search, bytes, size);
}

static struct cltape_text *find_text(struct cltape_include_search *search, const char *path)
{
    struct cltape_disk_file file;
    enum cltape_disk_entry entry = cltape_disk_examine(path, &file);
    if (entry == CLTAPE_DISK_ABSENT)
        return NULL;

    void **slot = NULL;
    if (entry == CLTAPE_DISK_FILE) {
        slot = cltape_table_slot(search->workspace, &search->by_identity, file.identity,
                                 sizeof file.identity);
    }
    if (slot && !*slot)
        *slot = read_text(search, path, file.size);
    if (slot && *slot)
        return *slot;
    search->workspace->incomplete = true;
    return NULL;
}

static struct cltape_file *add_disk_file(struct cltape_include_search *search, const char *path)
{
    struct cltape_text *text = find_text(search, path);
    if (!text)
        return NULL;
    const char *kept_path = cltape_arena_copy(search->storage, path, strlen(path));
    if (!kept_path)
        cltape_workspace_fail(search->workspace);
    struct cltape_file *file = add_file(search, CLTAPE_INPUT_ON_DISK, kept_path, text);
    bool listed = cltape_workspace_append(search->workspace, &search->on_disk, &file, sizeof file);
    return listed ? file : NULL;
}

static struct cltape_file *load_file(struct cltape_include_search *search, const char *path)
{
    void **slot =
        path ? cltape_table_slot(search->workspace, &search->by_path, path, strlen(path)) : NULL;
    if (slot && !*slot && cltape_workspace_spend(search->workspace, STEPS_PER_LOOKUP))
        *slot = add_disk_file(search, path);
    return slot ? *slot : NULL;
}

struct include_folder {
    const char *path;
    enum cltape_folder_group group;
};

struct include_query {
    struct cltape_include_search *search;
    const struct cltape_file *includer;
    const char *name;
    struct cltape_buffer *found;
    const char *written; /* by which embedded headers go */
};

void cltape_search_add_folder(struct cltape_include_search *search,
                              const struct cltape_header_name *folder,
                              enum cltape_folder_group group)
{
    struct cltape_workspace *workspace = search->workspace;
    struct include_folder added = {cltape_path_join(workspace, search->working_directory,
                                                    cltape_path_read(workspace, folder->path)),
                                   group};
    cltape_workspace_append(workspace, &search->folders, &added, sizeof added);
    add_anchor(search, &search->beginnings, folder->slash);
    add_backslashes(search, folder->backslashes);
}

/* Adds a file to the results, unless it is there already. Returns false if `file` is NULL. */
static bool offer(const struct include_query *query, struct cltape_file *file)
{
    if (!file || !query->found)
        return file != NULL;
    size_t count = CLTAPE_ITEM_COUNT(query->found, struct cltape_file *);
    for (size_t i = 0; i < count; i++) {
        if (CLTAPE_ITEMS(query->found, struct cltape_file *)[i] == file)
            return true;
    }
    if (cltape_workspace_spend(query->search->workspace, count))
        cltape_workspace_append(query->search->workspace, query->found, &file, sizeof file);
    return true;
}

static bool try_folder(const struct include_query *query, const char *folder)
{
    const char *path = cltape_path_join(query->search->workspace, folder, query->name);
    return offer(query, load_file(query->search, path));
}

static bool try_embedded(const struct include_query *query)
{
    char *path = cltape_path_join(query->search->workspace, "", query->written);
    return offer(query, find_embedded(query->search, path));
}

static bool try_beside_includer(const struct include_query *query)
{
    struct cltape_include_search *search = query->search;
    if (query->includer->kind == CLTAPE_INPUT_SOURCE)
        return false;
    bool embedded = query->includer->kind == CLTAPE_INPUT_EMBEDDED;
    char *path = cltape_path_beside(search->workspace, query->includer->path,
                                    embedded ? query->written : query->name);
    return offer(query, embedded ? find_embedded(search, path) : load_file(search, path));
}

static bool try_folders(const struct include_query *query, size_t first)
{
    const struct cltape_buffer *folders = &query->search->folders;
    bool matched[CLTAPE_FOLDERS_UNORDERED + 1] = {false};
    bool any = false;
    for (size_t i = first; i < CLTAPE_ITEM_COUNT(folders, struct include_folder); i++) {
        const struct include_folder *folder = &CLTAPE_ITEMS(folders, struct include_folder)[i];
        if (!cltape_workspace_spend(query->search->workspace, 1))
            break;
        bool hidden = matched[folder->group] && folder->group != CLTAPE_FOLDERS_UNORDERED;
        if (!hidden && try_folder(query, folder->path))
            any = matched[folder->group] = true;
    }
    return any;
}

/* Returns where #include_next continues: after the folder in which this name means the including
 * file. */
static size_t folder_after_includer(const struct include_query *query)
{
    const struct cltape_buffer *folders = &query->search->folders;
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(folders, struct include_folder); i++) {
        const char *path =
            cltape_path_join(query->search->workspace,
                             CLTAPE_ITEMS(folders, struct include_folder)[i].path, query->name);
        if (!path || strcmp(path, query->includer->path) == 0)
            return i + 1;
    }
    return 0;
}

static enum cltape_match find_absolute(const struct include_query *query, const char *slash)
{
    bool on_disk = try_folder(query, "");
    /* An anchor would stop the name from matching an embedded header's. */
    if (!on_disk && try_embedded(query))
        return CLTAPE_MATCH_FOR_SOME_DRIVERS;
    add_anchor(query->search, &query->search->beginnings, slash);
    return on_disk ? CLTAPE_MATCH_FOR_ALL_DRIVERS : CLTAPE_MATCH_NONE;
}

enum cltape_match cltape_search_find(struct cltape_include_search *search,
                                     const struct cltape_file *includer,
                                     const struct cltape_header_name *name, bool next,
                                     struct cltape_buffer *found)
{
    struct include_query query = {search, includer, cltape_path_read(search->workspace, name->path),
                                  found, name->path};
    /* An embedded header's name keeps its backslashes. */
    if (name->backslashes &&
        !try_embedded(&(struct include_query){search, includer, .written = name->path}))
        add_backslashes(search, name->backslashes);
    if (query.name[0] == '/')
        return find_absolute(&query, name->slash);

    bool in_source = includer->kind == CLTAPE_INPUT_SOURCE;
    next = next && !in_source;
    if (!next && !name->angled && try_beside_includer(&query))
        return CLTAPE_MATCH_FOR_ALL_DRIVERS;
    if (!next && try_embedded(&query)) {
        /* These hide -I, but some drivers take the source to lie in the working directory. */
        if (in_source && !name->angled)
            try_folder(&query, search->working_directory);
        return CLTAPE_MATCH_FOR_ALL_DRIVERS;
    }

    /* Drivers search the working directory first, last or never. */
    bool in_working_directory = try_folder(&query, search->working_directory);
    if (try_folders(&query, next ? folder_after_includer(&query) : 0))
        return CLTAPE_MATCH_FOR_ALL_DRIVERS;
    return in_working_directory ? CLTAPE_MATCH_FOR_SOME_DRIVERS : CLTAPE_MATCH_NONE;
}

void cltape_search_release(struct cltape_include_search *search)
{
    cltape_buffer_release(&search->folders);
    cltape_buffer_release(&search->on_disk);
    cltape_buffer_release(&search->beginnings);
    cltape_buffer_release(&search->backslashes);
}
