#include "recorder/includes/includes.h"

#include "recorder/includes/options.h"
#include "recorder/includes/walk.h"

#include <errno.h>

enum {
    STEP_LIMIT = 1 << 22
};

struct stored_includes {
    struct cltape_includes includes;
    struct cltape_arena storage; /* holds this struct too */
};

static void preprocess(const struct cltape_build_inputs *inputs, struct cltape_search *search)
{
    struct cltape_macros macros;
    cltape_macros_init(&macros, search->workspace);
    struct cltape_buffer forced_includes = {0};

    struct cltape_option_targets targets = {&macros, search, &forced_includes};
    cltape_options_apply(&targets, inputs->options, CLTAPE_FOLDERS_OF_PROGRAM);
    cltape_options_apply(&targets, inputs->driver_options, CLTAPE_FOLDERS_OF_DRIVER);
    for (size_t i = 0; i < inputs->header_count; i++) {
        const struct cltape_embedded_header *header = &inputs->headers[i];
        cltape_files_embed(search->files, header->name, header->text, header->size);
    }
    cltape_walk_build(&macros, search, &forced_includes, inputs->source, inputs->source_size);

    cltape_buffer_release(&forced_includes);
    cltape_macros_release(&macros);
}

static const struct cltape_included_file *list_files(const struct cltape_search *search,
                                                     struct cltape_arena *storage)
{
    const struct cltape_buffer *on_disk = &search->files->on_disk;
    size_t count = CLTAPE_ITEM_COUNT(on_disk, struct cltape_file *);
    struct cltape_included_file *list = cltape_arena_alloc(storage, count, sizeof *list);
    for (size_t i = 0; list && i < count; i++) {
        const struct cltape_file *file = CLTAPE_ITEMS(on_disk, struct cltape_file *)[i];
        struct cltape_text *text = file->text;
        list[i] = (struct cltape_included_file){
            file->path, text->bytes, text->size,
            cltape_anchor_set_within(&search->anchors, text->bytes, text->size, storage),
            text->listed_at};
        text->listed_at = text->listed_at ? text->listed_at : i + 1;
    }
    return list;
}

static const struct cltape_anchors *list_header_anchors(const struct cltape_build_inputs *inputs,
                                                        const struct cltape_anchor_set *anchors,
                                                        struct cltape_arena *storage)
{
    struct cltape_anchors *list = cltape_arena_alloc(storage, inputs->header_count, sizeof *list);
    for (size_t i = 0; list && i < inputs->header_count; i++) {
        const struct cltape_embedded_header *header = &inputs->headers[i];
        list[i] = cltape_anchor_set_within(anchors, header->text, header->size, storage);
    }
    return list;
}

/* On success the result owns `storage`. */
static struct cltape_includes *publish(const struct cltape_build_inputs *inputs,
                                       struct cltape_search *search, struct cltape_arena *storage)
{
    struct cltape_anchor_set *anchors = &search->anchors;
    cltape_anchor_set_sort(anchors);
    struct cltape_includes includes = {
        .file_count = CLTAPE_ITEM_COUNT(&search->files->on_disk, struct cltape_file *),
        .complete = !search->workspace->incomplete};
    includes.files = list_files(search, storage);
    includes.header_anchors = list_header_anchors(inputs, anchors, storage);
    includes.source_anchors =
        cltape_anchor_set_within(anchors, inputs->source, inputs->source_size, storage);
    includes.option_anchors =
        cltape_anchor_set_within(anchors, inputs->options, strlen(inputs->options), storage);

    struct stored_includes *result = cltape_arena_alloc(storage, 1, sizeof *result);
    if (storage->failed)
        return NULL;
    *result = (struct stored_includes){includes, *storage};
    return &result->includes;
}

struct cltape_includes *cltape_includes_create(const struct cltape_build_inputs *inputs)
{
    int programs_errno = errno;
    struct cltape_arena storage = {0};
    struct cltape_workspace workspace = {.steps_left = STEP_LIMIT,
                                         .has_windows_paths = inputs->has_windows_paths};
    struct cltape_files files = {.workspace = &workspace, .storage = &storage};
    struct cltape_search search = {
        .workspace = &workspace, .files = &files, .working_directory = inputs->directory};

    preprocess(inputs, &search);
    struct cltape_includes *includes =
        workspace.out_of_memory ? NULL : publish(inputs, &search, &storage);
    if (!includes)
        cltape_arena_release(&storage);

    cltape_search_release(&search);
    cltape_files_release(&files);
    cltape_arena_release(&workspace.arena);
    errno = programs_errno;
    return includes;
}

void cltape_includes_destroy(struct cltape_includes *includes)
{
    if (includes) {
        struct cltape_arena storage = ((struct stored_includes *)includes)->storage;
        cltape_arena_release(&storage);
    }
}
