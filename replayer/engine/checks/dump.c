#include "replayer/engine/checks/dump.h"

#include "replayer/compare/picture.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define DUMP_NAME "^\\d+-call\\d+-[\\w-]+(\\.recorded)?\\.(bin|png)\\z"

/* The file gets its name only when it is whole, since the worker may die at any time. */
static bool write_dump(struct cltape_engine *engine, const char *stem, const char *extension,
                       const void *bytes, size_t size)
{
    g_autofree char *path = g_strconcat(stem, extension, NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, bytes ? bytes : "", (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT |
                                        G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                    S_IRUSR | S_IWUSR, &failure) ||
           CLTAPE_FAIL(engine->trouble, "%s; choose another folder for --dump-outputs",
                       failure->message);
}

static void save(const struct cltape_spans *output, const char *stem, const uint8_t *bytes)
{
    struct cltape_engine *engine = output->engine;
    const struct cltape_layout *layout = &output->window.in_object;
    if (!write_dump(engine, stem, ".bin", bytes, cltape_layout_size(layout)))
        return;

    struct cltape_value id = cltape_handle(output->window.object);
    const struct cltape_object *mem = cltape_object_lookup(engine, &id, CLTAPE_MEM);
    const struct cltape_memory *image = mem ? &mem->mem.description : NULL;
    if (!image || !image->element_size)
        return;
    uint64_t width = cltape_picture_width(image, layout);
    struct cltape_picture picture = {
        image, width, cltape_layout_size(layout) / image->element_size / MAX(width, 1), bytes};
    g_autoptr(GBytes) png = cltape_picture_encode(&picture);
    if (png)
        write_dump(engine, stem, ".png", g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    else
        cltape_remarks_add(&engine->playback->findings->notes,
                           "%s.bin has no PNG file, since the image is too large for one",
                           strrchr(stem, '/') + 1);
}

bool cltape_output_gather(const struct cltape_spans *start, uint8_t *expected, uint8_t *actual,
                          bool hides_holes)
{
    struct cltape_spans walk = *start;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (expected && !cltape_spans_load(&walk, expected + walk.packed, piece.size))
            return false;
        memcpy(actual + walk.packed,
               expected && hides_holes && !piece.writer ? expected + walk.packed : piece.actual,
               piece.size);
    }
    return true;
}

void cltape_dump_output(const struct cltape_spans *start, struct cltape_site site)
{
    struct cltape_engine *engine = start->engine;
    if (!engine->task->dump_folder)
        return;
    uint64_t size = cltape_layout_size(&start->window.in_object);
    g_autofree uint8_t *actual = g_malloc0(size), *expected = g_malloc0(size);
    bool is_hashed = CLTAPE_FIELD(start->record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_HASHED;
    if (!cltape_output_gather(start, is_hashed ? NULL : expected, actual, false))
        return;

    struct cltape_label object = cltape_object_label(start->window.object);
    g_autofree char *stem = g_strdup_printf(
        "%s/%04" PRIu64 "-call%" PRIu64 "-%s", engine->task->dump_folder, ++engine->dumped_outputs,
        site.call, start->window.object ? g_strdelimit(object.text, "#", '-') : "copy");
    g_autofree char *recorded_stem = g_strconcat(stem, ".recorded", NULL);
    save(start, stem, actual);
    if (!is_hashed && memcmp(actual, expected, size) != 0)
        save(start, recorded_stem, expected);
}

bool cltape_dumps_commit(const struct cltape_cleaner *draft, const char *folder,
                         struct cltape_error *error)
{
    g_autoptr(GDir) entries = g_dir_open(draft->path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(draft->path, name, NULL);
        struct stat status;
        if (g_regex_match_simple(DUMP_NAME, name, G_REGEX_RAW, 0) && lstat(path, &status) == 0 &&
            S_ISREG(status.st_mode) && chmod(path, S_IRUSR | S_IWUSR) == 0)
            continue;
        cltape_remove_tree(path);
        if (lstat(path, &status) == 0)
            return CLTAPE_FAIL(error, "the replay left %s among its dumps, so none is kept", name);
    }
    return cltape_output_folder_commit(draft, folder, error);
}
