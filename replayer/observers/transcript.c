/* The observers that log each output as this device gives it. */
#include "replayer/engine/checks/spans.h"
#include "replayer/observers/observers.h"
#include "replayer/observers/unread.h"

static GBytes *log_output(const struct cltape_spans *start)
{
    struct cltape_engine *engine = start->engine;
    GBytes *bytes = cltape_spans_gather(*start);
    if (bytes)
        cltape_engine_log(engine, CLTAPE_LOG_OUTPUT, engine->position,
                          g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return bytes;
}

/* Uninitialised bytes of a mapping go back as they are logged, as they will in a replay of the
 * blessed trace. */
static bool transcribe(const struct cltape_spans *start, G_GNUC_UNUSED struct cltape_site site)
{
    /* An earlier blessing's unread objects are found anew. */
    if (cltape_spans_have_flag(start, CLTAPE_CONTENT_UNREAD))
        return false;
    if (start->engine->task->observer == CLTAPE_OBSERVE_TRANSCRIPT_AND_UNREAD)
        cltape_unread_seen(start);
    g_autoptr(GBytes) bytes = log_output(start);
    struct cltape_spans walk = *start;
    walk.reference = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    if (bytes && !walk.window.is_read_only && cltape_spans_have_flag(&walk, CLTAPE_CONTENT_MAPPED))
        cltape_spans_put_unwritten(walk);
    return false;
}

static void note_types(const struct cltape_spans *walk, const struct cltape_piece *piece,
                       uint8_t *types)
{
    if (!piece->writer) {
        memset(types, CLTAPE_PADDING, piece->size);
        return;
    }
    uint8_t unwritten[CLTAPE_PIECE_SIZE];
    bool has_mask = cltape_spans_load_unwritten(walk, unwritten, piece->size);
    for (struct cltape_field field = {0}; cltape_piece_next_field(piece, &field);)
        types[field.index] = (uint8_t)field.element;
    for (size_t i = 0; has_mask && i < piece->size; i++)
        types[i] = unwritten[i] ? CLTAPE_PADDING : types[i];
}

static bool transcribe_with_types(const struct cltape_spans *start,
                                  G_GNUC_UNUSED struct cltape_site site)
{
    g_autoptr(GBytes) bytes = log_output(start);
    if (!bytes)
        return false;
    g_autofree uint8_t *types = g_malloc0(g_bytes_get_size(bytes) + 1);
    struct cltape_spans walk = *start;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        note_types(&walk, &piece, types + walk.data_offset);
    cltape_engine_log(walk.engine, CLTAPE_LOG_TYPES, walk.engine->position, types,
                      g_bytes_get_size(bytes));
    return true;
}

const struct cltape_observer cltape_transcript_observer = {
    .output = transcribe,
    .differ = cltape_observer_log_outcome,
};

const struct cltape_observer cltape_transcript_and_unread_observer = {
    .begin = cltape_unread_begin,
    .before = cltape_unread_before,
    .after = cltape_unread_after,
    .output = transcribe,
    .end = cltape_unread_end,
    .differ = cltape_observer_log_outcome,
};

const struct cltape_observer cltape_types_observer = {
    .output = transcribe_with_types,
    .differ = cltape_observer_log_outcome,
};
