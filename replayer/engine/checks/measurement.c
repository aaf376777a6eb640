#include "replayer/engine/checks/measurement.h"

#include "replayer/compare/movement.h"
#include "replayer/result/measurement.h"

#include <string.h>

static GBytes *find_input(const struct cltape_engine *engine, enum cltape_task_input input,
                          enum cltape_log_kind kind, uint64_t key)
{
    return cltape_log_find(engine->input_logs[input], kind, key);
}

static const char *find_text(const struct cltape_engine *engine, enum cltape_log_kind kind,
                             uint64_t key)
{
    GBytes *text = find_input(engine, CLTAPE_INPUT_EXPLANATIONS_LOG, kind, key);
    return text ? g_bytes_get_data(text, NULL) : NULL;
}

void cltape_measurement_note_unset(struct cltape_engine *engine, struct cltape_site site)
{
    const char *kernel = find_text(engine, CLTAPE_LOG_UNSET_KERNEL, CLTAPE_UNDEFINED);
    g_autofree char *note =
        g_strdup_printf("the program reads copies of a variable that %s%s never sets",
                        kernel ? "kernel " : "a kernel", kernel ? kernel : "");
    cltape_remarks_count(&engine->findings->notes, site, note, 1);
}

struct cltape_comparison *cltape_measurement_compare(struct cltape_spans walk, uint64_t key,
                                                     const struct cltape_tolerance *tolerance)
{
    const struct cltape_engine *engine = walk.engine;
    struct cltape_comparison *comparison =
        cltape_comparison_create((struct cltape_comparison_rules){
            tolerance, engine->is_other_device,
            engine->task->lockstep.may_peer_flush ||
                cltape_plan_math_options(engine->plan, CLTAPE_BOTH_SIDES) & CLTAPE_MAY_FLUSH,
            find_input(engine, CLTAPE_INPUT_EXPLANATIONS_LOG, CLTAPE_LOG_EXPLANATIONS, key),
            find_text(engine, CLTAPE_LOG_OBSTACLE, 0),
            find_text(engine, CLTAPE_LOG_UNSET_KERNEL, CLTAPE_MOVED_BY_UNDEFINED),
            engine->options->doubts_recording});
    uint8_t expected[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {.expected = expected}; cltape_spans_next(&walk, &piece);)
        if (piece.writer && cltape_spans_load(&walk, expected, piece.size))
            cltape_comparison_count(comparison, &piece);
    return comparison;
}

static bool has_measurable_writer(struct cltape_spans walk)
{
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        if (piece.writer && piece.writer->freedoms & CLTAPE_MEASURABLE)
            return true;
    return false;
}

/* Fills in a piece's part of a survey's entry, and returns all its marks. */
static unsigned survey_piece(const struct cltape_spans *walk,
                             const struct cltape_comparison *comparison, struct cltape_piece piece,
                             uint8_t *entry, size_t size)
{
    uint8_t *expected = entry + walk->data_offset, *marks = expected + 2 * size;
    uint8_t unwritten[CLTAPE_PIECE_SIZE];
    piece.expected = expected;
    piece.actual = expected + size;
    if (!piece.writer || !cltape_spans_load(walk, expected, piece.size))
        return 0;
    bool has_mask = cltape_spans_load_unwritten(walk, unwritten, piece.size);
    for (size_t i = 0; has_mask && i < piece.size; i++)
        expected[i] = unwritten[i] ? piece.actual[i] : expected[i];
    return cltape_comparison_mark(comparison, &piece, marks);
}

/* A result whose order is free may have open elements in a later run, though it has none now. */
static void survey(struct cltape_spans walk, uint64_t key)
{
    struct cltape_engine *engine = walk.engine;
    g_autoptr(GBytes) actual = has_measurable_writer(walk) ? cltape_spans_gather(walk) : NULL;
    size_t size = actual ? g_bytes_get_size(actual) : 0;
    if (!size)
        return;
    g_autofree struct cltape_comparison *comparison =
        cltape_measurement_compare(walk, key, &engine->options->tolerance);
    g_autofree uint8_t *entry = g_malloc0_n(3, size);
    memcpy(entry + size, g_bytes_get_data(actual, NULL), size);
    unsigned marks = 0;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);)
        marks |= survey_piece(&walk, comparison, piece, entry, size);
    if (marks & (CLTAPE_MARK_OPEN | CLTAPE_MARK_ORDER))
        cltape_engine_log(engine, CLTAPE_LOG_SURVEY, key, entry, 3 * size);
}

void cltape_measurement_log(const struct cltape_spans *start, uint64_t key)
{
    struct cltape_engine *engine = start->engine;
    if (engine->task->surveys)
        survey(*start, key);
    if (!find_input(engine, CLTAPE_INPUT_SURVEY_LOG, CLTAPE_LOG_SURVEY, key))
        return;
    g_autoptr(GBytes) bytes = cltape_spans_gather(*start);
    if (bytes)
        cltape_engine_log(engine, CLTAPE_LOG_VARIED, key, g_bytes_get_data(bytes, NULL),
                          g_bytes_get_size(bytes));
}

/* Padding holds anything, and what comes in a free order need not come alike twice. */
static bool is_alike(const struct cltape_piece *piece, const uint8_t *other)
{
    if (!piece->writer || piece->writer->freedoms & (CLTAPE_FREE_ORDER | CLTAPE_FREE_IGNORED))
        return true;
    for (struct cltape_field field = {0}; cltape_piece_next_field(piece, &field);)
        if (field.element != CLTAPE_PADDING &&
            memcmp(piece->actual + field.index, other + field.index,
                   cltape_elements[field.element].width) != 0)
            return false;
    return true;
}

static enum cltape_repetition compare_with_earlier(struct cltape_spans walk, const uint8_t *earlier)
{
    bool is_as_earlier = true, is_as_recorded = true;
    uint8_t expected[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0};
         cltape_spans_next(&walk, &piece) && cltape_spans_load(&walk, expected, piece.size);) {
        is_as_earlier = is_as_earlier && is_alike(&piece, earlier + walk.data_offset);
        is_as_recorded = is_as_recorded && is_alike(&piece, expected);
    }
    return is_as_earlier    ? CLTAPE_REPEATED_ALIKE
           : is_as_recorded ? CLTAPE_REPEATED_AS_RECORDED
                            : CLTAPE_REPEATED_OTHERWISE;
}

static uint8_t *copy_of(GBytes *bytes)
{
    return g_memdup2(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

enum cltape_repetition cltape_measurement_recall(struct cltape_spans *walk)
{
    const struct cltape_engine *engine = walk->engine;
    GBytes *earlier =
        find_input(engine, CLTAPE_INPUT_DELIVERED_LOG, CLTAPE_LOG_DELIVERED, engine->position);
    GBytes *steadied =
        find_input(engine, CLTAPE_INPUT_EXPLANATIONS_LOG, CLTAPE_LOG_STEADIED, engine->position);
    g_autoptr(GBytes) own = earlier || steadied ? cltape_spans_gather(*walk) : NULL;
    if (!own)
        return CLTAPE_NOT_REPEATED;
    enum cltape_repetition repetition = CLTAPE_NOT_REPEATED;
    walk->substitute = copy_of(own);
    if (earlier && g_bytes_get_size(earlier) == g_bytes_get_size(own)) {
        repetition = compare_with_earlier(*walk, g_bytes_get_data(earlier, NULL));
        memcpy(walk->substitute, g_bytes_get_data(earlier, NULL), g_bytes_get_size(own));
    }
    if (steadied && g_bytes_get_size(steadied) == CLTAPE_STEADIED_PARTS * g_bytes_get_size(own))
        cltape_steady(steadied, walk->substitute);
    return repetition;
}
