#include "model/composing/sections.h"

#include "model/composing/excerpt.h"

bool cltape_section_open(const char *previous, const struct cltape_value *snapshot,
                         const char *reason, struct cltape_trace_writer *writer,
                         struct cltape_error *error)
{
    struct cltape_reader *reader = cltape_reader_open(previous, error);
    if (!reader)
        return false;
    g_autoptr(cltape_opening) opening = cltape_opening_create();
    struct cltape_state state;
    cltape_state_init(&state, CLTAPE_TRACK_TRANSFERS);
    enum cltape_read_result result;
    for (struct cltape_record record;
         (result = cltape_reader_next(reader, &record, error)) == CLTAPE_READ_RECORD;) {
        cltape_state_follow(&state, &record);
        cltape_opening_follow(opening, &state, &record);
    }
    cltape_opening_cut(opening, &state);
    cltape_opening_need_all(opening);
    cltape_state_release(&state);
    cltape_reader_close(reader);

    g_autoptr(GHashTable) contents = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i + 1 < snapshot->count; i += 2)
        g_hash_table_insert(contents, cltape_pointer(snapshot->items[i].number),
                            &snapshot->items[i + 1]);
    struct cltape_composer composer = {writer, .error = error};
    if (result == CLTAPE_READ_DONE)
        cltape_opening_write(opening, contents, reason, &composer);
    cltape_composer_release(&composer);
    return result == CLTAPE_READ_DONE;
}

bool cltape_sections_join(const char *first, const char *second, const char *reason,
                          struct cltape_trace_writer *writer, struct cltape_error *error)
{
    g_auto(cltape_excerpt) excerpt = {first, second, reason ? CLTAPE_AFTER_OPENING : 1,
                                      .end = UINT64_MAX};
    struct cltape_composer composer = {writer, .error = error};
    bool is_ready = cltape_excerpt_plan(&excerpt, error) && cltape_composer_open(&composer, first);
    if (is_ready && reason)
        cltape_opening_write(excerpt.opening, excerpt.snapshot, reason, &composer);
    if (is_ready)
        cltape_excerpt_write(&excerpt, true, &composer);
    cltape_composer_release(&composer);
    return is_ready && !composer.has_failed;
}
