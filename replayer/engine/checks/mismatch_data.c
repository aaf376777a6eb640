#include "replayer/engine/checks/mismatch_data.h"

#include "replayer/engine/checks/dump.h"

#include <unistd.h>

enum {
    LARGEST_OUTPUT = 512 << 20
};

/* The other stages put odd bytes into fresh memory. */
static FILE *file_for(const struct cltape_engine *engine)
{
    enum cltape_fill_stage stage = engine->task->fill_plan.stage;
    return !engine->task->lending && (stage == CLTAPE_STAGE_PLAIN || stage == CLTAPE_STAGE_JUDGE)
               ? engine->options->mismatch_data
               : NULL;
}

/* One that cannot be written is found too short, and the report does without. */
static void keep(FILE *file, const struct cltape_mismatch_data_label *label, const void *bytes,
                 size_t size)
{
    rewind(file);
    if (ftruncate(fileno(file), 0) == 0 && fwrite(label, sizeof *label, 1, file) == 1)
        fwrite(bytes, 1, size, file);
    fflush(file);
}

void cltape_mismatch_data_output(const struct cltape_spans *start, struct cltape_site site)
{
    FILE *file = file_for(start->engine);
    uint64_t size = cltape_layout_size(&start->window.in_object);
    g_autofree uint8_t *bytes = file && size <= LARGEST_OUTPUT ? g_try_malloc0(2 * size) : NULL;
    if (!bytes || !cltape_output_gather(start, bytes, bytes + size, true))
        return;
    struct cltape_value id = cltape_handle(start->window.object);
    const struct cltape_object *mem = cltape_object_lookup(start->engine, &id, CLTAPE_MEM);
    keep(file,
         &(struct cltape_mismatch_data_label){site.call, size, start->window.in_object,
                                              mem ? mem->mem.description
                                                  : (struct cltape_memory){0}},
         bytes, 2 * size);
}

void cltape_mismatch_data_log(const struct cltape_engine *engine, uint64_t call, const char *log)
{
    if (file_for(engine) && *log)
        keep(file_for(engine), &(struct cltape_mismatch_data_label){call, .size = strlen(log)}, log,
             strlen(log));
}

static bool is_sound(const struct cltape_mismatch_data *mismatch_data, size_t size)
{
    const struct cltape_mismatch_data_label *label = &mismatch_data->label;
    if (cltape_mismatch_data_is_log(mismatch_data))
        return label->size == size;
    return label->size == size / 2 && cltape_layout_is_valid(&label->layout) &&
           cltape_layout_size(&label->layout) == label->size;
}

struct cltape_mismatch_data *cltape_mismatch_data_open(FILE *file, uint64_t call)
{
    g_autoptr(cltape_mismatch_data) mismatch_data = g_new0(struct cltape_mismatch_data, 1);
    mismatch_data->mapping = g_mapped_file_new_from_fd(fileno(file), false, NULL);
    size_t size = mismatch_data->mapping ? g_mapped_file_get_length(mismatch_data->mapping) : 0;
    if (size <= sizeof mismatch_data->label)
        return NULL;
    const char *contents = g_mapped_file_get_contents(mismatch_data->mapping);
    memcpy(&mismatch_data->label, contents, sizeof mismatch_data->label);
    mismatch_data->bytes = (const uint8_t *)contents + sizeof mismatch_data->label;
    return mismatch_data->label.call == call &&
                   is_sound(mismatch_data, size - sizeof mismatch_data->label)
               ? g_steal_pointer(&mismatch_data)
               : NULL;
}

void cltape_mismatch_data_close(struct cltape_mismatch_data *mismatch_data)
{
    g_clear_pointer(&mismatch_data->mapping, g_mapped_file_unref);
    g_free(mismatch_data);
}
