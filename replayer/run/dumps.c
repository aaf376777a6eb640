#include "replayer/run/dumps.h"

#include "replayer/compare/picture.h"

#include <inttypes.h>
#include <sys/stat.h>

struct dumper {
    const char *folder;
    struct cltape_remarks *notes;
    struct cltape_error *error;
};

static bool write_file(const struct dumper *dumper, const char *stem, const char *extension,
                       const void *bytes, size_t size)
{
    g_autofree char *path = g_strconcat(dumper->folder, "/", stem, extension, NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                    S_IRUSR | S_IWUSR, &failure) ||
           CLTAPE_FAIL(dumper->error, "%s; choose another folder for --dump-outputs",
                       failure->message);
}

static bool write_version(const struct dumper *dumper, const struct cltape_output_copy *copy,
                          const char *stem, const uint8_t *bytes)
{
    const struct cltape_memory *image = &copy->label.memory;
    if (!write_file(dumper, stem, ".bin", bytes, copy->size))
        return false;
    if (!image->element_size)
        return true;
    uint64_t width = cltape_picture_width(image, &copy->label.layout);
    struct cltape_picture picture = {image, width, copy->size / image->element_size / MAX(width, 1),
                                     bytes};
    g_autoptr(GBytes) png = cltape_picture_encode(&picture);
    if (png)
        return write_file(dumper, stem, ".png", g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    cltape_remarks_add(dumper->notes,
                       "%s.bin has no PNG file, since the image is too large for one", stem);
    return true;
}

static bool write_output(const struct dumper *dumper, size_t number, GBytes *entry)
{
    struct cltape_output_copy copy;
    if (!cltape_output_copy_parse(entry, &copy)) {
        cltape_remarks_add(dumper->notes, "output %zu has no dump, since the driver damaged it",
                           number);
        return true;
    }
    struct cltape_label object = cltape_object_label(copy.label.object);
    g_autofree char *stem =
        g_strdup_printf("%04zu-call%" PRIu64 "-%s", number, copy.label.call,
                        copy.label.object ? g_strdelimit(object.text, "#", '-') : "copy");
    g_autofree char *recorded_stem = g_strconcat(stem, ".recorded", NULL);
    return write_version(dumper, &copy, stem, copy.actual) &&
           (!copy.expected || write_version(dumper, &copy, recorded_stem, copy.expected));
}

bool cltape_dumps_write(const struct cltape_log *log, const char *folder,
                        struct cltape_remarks *notes, struct cltape_error *error)
{
    struct dumper dumper = {folder, notes, error};
    for (size_t i = 0; i < cltape_log_count(log, CLTAPE_LOG_DUMP); i++)
        if (!write_output(&dumper, i + 1, cltape_log_at(log, CLTAPE_LOG_DUMP, i).bytes))
            return false;
    return true;
}
