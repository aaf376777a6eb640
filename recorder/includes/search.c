#include "recorder/includes/search.h"

#include "recorder/includes/path.h"

struct include_folder {
    const char *path;
    enum cltape_folder_group group;
};

struct include_query {
    struct cltape_search *search;
    const struct cltape_file *includer;
    const char *name;
    struct cltape_buffer *found;
    const char *written; /* by which embedded headers go */
};

void cltape_search_add_folder(struct cltape_search *search, const struct cltape_header_name *folder,
                              enum cltape_folder_group group)
{
    struct cltape_workspace *workspace = search->workspace;
    struct include_folder added = {cltape_path_join(workspace, search->working_directory,
                                                    cltape_path_read(workspace, folder->path)),
                                   group};
    cltape_workspace_append(workspace, &search->folders, &added, sizeof added);
    cltape_anchor_set_add(workspace, &search->anchors, folder->slash);
    cltape_anchor_set_add_backslashes(workspace, &search->anchors, folder->backslashes);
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
    return offer(query, cltape_files_load(query->search->files, path));
}

static bool try_embedded(const struct include_query *query)
{
    char *path = cltape_path_join(query->search->workspace, "", query->written);
    return offer(query, cltape_files_find_embedded(query->search->files, path));
}

static bool try_beside_includer(const struct include_query *query)
{
    struct cltape_files *files = query->search->files;
    if (query->includer->kind == CLTAPE_INPUT_SOURCE)
        return false;
    bool embedded = query->includer->kind == CLTAPE_INPUT_EMBEDDED;
    char *path = cltape_path_beside(files->workspace, query->includer->path,
                                    embedded ? query->written : query->name);
    return offer(query, embedded ? cltape_files_find_embedded(files, path)
                                 : cltape_files_load(files, path));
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
    cltape_anchor_set_add(query->search->workspace, &query->search->anchors, slash);
    return on_disk ? CLTAPE_MATCH_FOR_ALL_DRIVERS : CLTAPE_MATCH_NONE;
}

enum cltape_match cltape_search_find(struct cltape_search *search,
                                     const struct cltape_file *includer,
                                     const struct cltape_header_name *name, bool next,
                                     struct cltape_buffer *found)
{
    struct include_query query = {search, includer, cltape_path_read(search->workspace, name->path),
                                  found, name->path};
    /* An embedded header's name keeps its backslashes. */
    if (name->backslashes &&
        !try_embedded(&(struct include_query){search, includer, .written = name->path}))
        cltape_anchor_set_add_backslashes(search->workspace, &search->anchors, name->backslashes);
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

void cltape_search_release(struct cltape_search *search)
{
    cltape_buffer_release(&search->folders);
    cltape_anchor_set_release(&search->anchors);
}
