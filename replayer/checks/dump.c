#include "replayer/checks/dump.h"

#include "replayer/checks/picture.h"

#include <inttypes.h>
#include <string.h>

static void save(const struct cltape_spans *output, const char *stem, const uint8_t *bytes)
{
    struct cltape_engine *engine = output->engine;
    const struct cltape_layout *layout = &output->window.in_object;
    g_autofree char *raw = g_strconcat(stem, ".bin", NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(raw, (const char *)bytes, (gssize)cltape_layout_size(layout),
                                  G_FILE_SET_CONTENTS_NONE, 0666, &failure)) {
        cltape_error_set(engine->trouble, "%s; choose another folder for --dump-outputs",
                         failure->message);
        return;
    }

    struct cltape_value id = cltape_handle(output->window.object);
    const struct cltape_object *mem = cltape_object_lookup(engine, &id, CLTAPE_MEM);
    const struct cltape_memory *image = mem ? &mem->mem.description : NULL;
    if (!image || !image->element_size)
        return;
    uint64_t width = cltape_picture_width(image, layout);
    struct cltape_picture picture = {
        image, width, cltape_layout_size(layout) / image->element_size / MAX(width, 1), bytes};
    g_autofree char *png = g_strconcat(stem, ".png", NULL);
    struct cltape_error cause;
    if (!cltape_picture_save(&picture, png, &cause))
        cltape_remarks_add(&engine->setup->findings->notes, "%s", cause.message);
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
    if (!engine->setup->dump_folder)
        return;
    uint64_t size = cltape_layout_size(&start->window.in_object);
    g_autofree uint8_t *actual = g_malloc0(size), *expected = g_malloc0(size);
    bool is_hashed = CLTAPE_FIELD(start->record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_HASHED;
    if (!cltape_output_gather(start, is_hashed ? NULL : expected, actual, false))
        return;

    struct cltape_label object = cltape_object_label(start->window.object);
    g_autofree char *stem = g_strdup_printf(
        "%s/%04" PRIu64 "-call%" PRIu64 "-%s", engine->setup->dump_folder, ++engine->dumped_outputs,
        site.call, start->window.object ? g_strdelimit(object.text, "#", '-') : "copy");
    g_autofree char *recorded_stem = g_strconcat(stem, ".recorded", NULL);
    save(start, stem, actual);
    if (!is_hashed && memcmp(actual, expected, size) != 0)
        save(start, recorded_stem, expected);
}
