#include "replayer/engine/checks/output_copies.h"

#include "replayer/result/output_copy.h"

#include <string.h>

enum {
    LARGEST_MISMATCH_DATA = 512 << 20
};

static struct cltape_output_label label_of(const struct cltape_spans *output,
                                           struct cltape_site site)
{
    struct cltape_value id = cltape_handle(output->window.object);
    const struct cltape_object *mem = cltape_object_lookup(output->engine, &id, CLTAPE_MEM);
    return (struct cltape_output_label){site.call, output->window.object, output->window.in_object,
                                        mem ? mem->mem.description : (struct cltape_memory){0}};
}

/* Returns a log entry, or NULL. With `hides_unwritten`, bytes that nothing wrote are copied as they
 * were recorded, so that they do not look wrong. */
static GBytes *copy_output(struct cltape_spans walk, struct cltape_site site, bool hides_unwritten)
{
    struct cltape_output_label label = label_of(&walk, site);
    uint64_t size = cltape_layout_size(&label.layout);
    bool is_hashed = cltape_spans_have_flag(&walk, CLTAPE_CONTENT_HASHED);
    g_autofree uint8_t *entry = g_try_malloc0(sizeof label + 2 * size);
    if (!entry)
        return NULL;
    memcpy(entry, &label, sizeof label);
    uint8_t *actual = entry + sizeof label, *expected = actual + size;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        if (!is_hashed && !cltape_spans_load(&walk, expected + walk.packed, piece.size))
            return NULL;
        memcpy(actual + walk.packed,
               hides_unwritten && !piece.writer ? expected + walk.packed : piece.actual,
               piece.size);
    }
    bool has_expected = !is_hashed && memcmp(actual, expected, size) != 0;
    return g_bytes_new_take(g_steal_pointer(&entry), sizeof label + (1 + has_expected) * size);
}

void cltape_output_dump(const struct cltape_spans *start, struct cltape_site site)
{
    struct cltape_engine *engine = start->engine;
    if (!engine->task->dump_folder)
        return;
    g_autoptr(GBytes) copy = copy_output(*start, site, false);
    if (copy)
        cltape_engine_log(engine, CLTAPE_LOG_DUMP, engine->position, g_bytes_get_data(copy, NULL),
                          g_bytes_get_size(copy));
    else
        cltape_engine_refuse(engine, "there is no memory left for a copy of its result");
}

/* No report shows the findings of the other stages. */
GBytes *cltape_mismatch_data_copy(const struct cltape_spans *start, struct cltape_site site)
{
    const struct cltape_engine *engine = start->engine;
    enum cltape_fill_stage stage = engine->task->fill_plan.stage;
    bool is_wanted = engine->options->keeps_mismatch_data && !engine->observer &&
                     (stage == CLTAPE_STAGE_PLAIN || stage == CLTAPE_STAGE_CLASSIFY) &&
                     !cltape_engine_is_past_verdict(engine);
    return is_wanted && cltape_layout_size(&start->window.in_object) <= LARGEST_MISMATCH_DATA
               ? copy_output(*start, site, true)
               : NULL;
}

/* If there is no room for it, the report does without. */
void cltape_mismatch_data_log(const struct cltape_engine *engine, struct cltape_site site,
                              GBytes *copy)
{
    struct cltape_error ignored;
    if (copy)
        cltape_log_append(engine->playback->log, CLTAPE_LOG_MISMATCH_DATA, site.call,
                          g_bytes_get_data(copy, NULL), g_bytes_get_size(copy), &ignored);
}
