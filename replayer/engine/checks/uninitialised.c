#include "replayer/engine/checks/uninitialised.h"

#include <string.h>
#include <xxhash.h>

enum byte_class {
    WRITTEN = 1,
    UNWRITTEN,
    DERIVED,
    UNWRITTEN_ZERO, /* only in the SUSPECT log: it was 0 when recorded, so it needs no witness */
};

/* How many suspect bytes of one class a witness finds to be what. */
struct witness_counts {
    uint64_t confirmed;    /* it does not write them either */
    uint64_t refuted;      /* it writes them as recorded */
    uint64_t contradicted; /* it writes other values */
};

/* What is known so far about the output that is being compared. A worker plays one trace. */
static struct output {
    uint64_t offset; /* among the bytes of all outputs */
    uint64_t digests[CLTAPE_FILL_COUNT];
    uint64_t derived_bytes, wrong_bytes;
    bool may_be_uninitialised;
    struct witness_counts by_class[DERIVED + 1]; /* by what the bytes are on the target */
} output;

/* A piece's errors with each fill, and the class of each byte. */
struct classified {
    struct cltape_engine *engine;
    const struct cltape_piece *piece;
    uint8_t *zero; /* this run's */
    uint8_t huge[CLTAPE_PIECE_SIZE], noise[CLTAPE_PIECE_SIZE];
    uint8_t classes[CLTAPE_PIECE_SIZE];
};

static bool has_nonzero(const uint8_t *bytes, size_t size)
{
    return size && (bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0);
}

static void read_log(const struct cltape_engine *engine, enum cltape_task_input input,
                     enum cltape_log_kind kind, const struct cltape_piece *piece, uint8_t *bytes)
{
    cltape_log_copy_range(engine->input_logs[input], kind, output.offset + piece->data_offset,
                          bytes, piece->size);
}

static bool is_in_log(const struct cltape_engine *engine, enum cltape_task_input input,
                      enum cltape_log_kind kind, const struct cltape_piece *piece)
{
    uint8_t bytes[CLTAPE_PIECE_SIZE];
    read_log(engine, input, kind, piece, bytes);
    return has_nonzero(bytes, piece->size);
}

static void write_log(struct cltape_engine *engine, enum cltape_log_kind kind,
                      const struct cltape_piece *piece, const uint8_t *bytes)
{
    if (has_nonzero(bytes, piece->size))
        cltape_engine_log(engine, kind, output.offset + piece->data_offset, bytes, piece->size);
}

static void log_change(struct cltape_engine *engine, enum cltape_log_kind kind,
                       const struct cltape_piece *piece, const uint8_t *from, const uint8_t *to)
{
    uint8_t change[CLTAPE_PIECE_SIZE];
    for (size_t i = 0; i < piece->size; i++)
        change[i] = from[i] ^ to[i];
    write_log(engine, kind, piece, change);
}

/* Gives the piece's errors and actual bytes as they were in the run of a LOG stage. */
static void recall_run(const struct classified *classified, enum cltape_task_input input,
                       uint8_t *errors, uint8_t *actual)
{
    const struct cltape_piece *piece = classified->piece;
    read_log(classified->engine, input, CLTAPE_LOG_ERRORS, piece, errors);
    read_log(classified->engine, input, CLTAPE_LOG_TOLERATED, piece, actual);
    for (size_t i = 0; i < piece->size; i++) {
        errors[i] ^= piece->expected[i];
        actual[i] ^= errors[i];
    }
}

static bool is_active(const struct cltape_engine *engine)
{
    return !cltape_engine_is_past_verdict(engine) && !engine->observer;
}

bool cltape_uninitialised_concerns(const struct cltape_engine *engine,
                                   const struct cltape_piece *piece)
{
    enum cltape_fill_stage stage = engine->task->fill_plan.stage;
    if (stage == CLTAPE_STAGE_WITNESS)
        return is_in_log(engine, CLTAPE_INPUT_CLASSIFY_LOG, CLTAPE_LOG_SUSPECT, piece);
    return stage == CLTAPE_STAGE_CLASSIFY &&
           (is_in_log(engine, CLTAPE_INPUT_HUGE_LOG, CLTAPE_LOG_ERRORS, piece) ||
            is_in_log(engine, CLTAPE_INPUT_NOISE_LOG, CLTAPE_LOG_ERRORS, piece) ||
            is_in_log(engine, CLTAPE_INPUT_PLAIN_LOG, CLTAPE_LOG_ERRORS, piece));
}

static void add_to_digest(enum cltape_fill fill, const struct cltape_piece *piece,
                          const uint8_t *errors)
{
    if (memcmp(piece->expected, errors, piece->size) == 0)
        return;
    uint8_t coarse[CLTAPE_PIECE_SIZE];
    cltape_piece_coarsen(piece, memcpy(coarse, errors, piece->size), 2);
    output.digests[fill] += XXH3_64bits_withSeed(coarse, piece->size, piece->data_offset);
}

/* Some bytes of a number may well be the same with all fills, so a whole word is derived. */
static void widen_derived(const struct cltape_piece *piece, uint8_t *classes)
{
    const unsigned wide = 1U << CLTAPE_LONG | 1U << CLTAPE_ULONG | 1U << CLTAPE_DOUBLE;
    bool is_wide =
        piece->is_hash ||
        (cltape_shape_elements(piece->writer->shape) | piece->writer->other_types) & wide;
    size_t word = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    for (size_t begin = 0, end; begin < piece->size; begin = end) {
        end = MIN(begin + word - (piece->offset + begin) % word, piece->size);
        if (memchr(classes + begin, DERIVED, end - begin))
            memset(classes + begin, DERIVED, end - begin);
    }
}

/* A copy of the fill is recognised in the actual bytes, since the tolerance may let some pass. */
static void classify(struct classified *classified)
{
    const struct cltape_piece *piece = classified->piece;
    uint8_t huge[CLTAPE_PIECE_SIZE], noise[CLTAPE_PIECE_SIZE];
    recall_run(classified, CLTAPE_INPUT_HUGE_LOG, classified->huge, huge);
    recall_run(classified, CLTAPE_INPUT_NOISE_LOG, classified->noise, noise);
    for (size_t i = 0; i < piece->size; i++) {
        bool is_constant = classified->zero[i] == classified->huge[i] &&
                           classified->zero[i] == classified->noise[i];
        bool is_copy = cltape_is_copy_of_fills(piece->actual[i], huge[i]) &&
                       noise[i] >= CLTAPE_LEAST_NOISE && noise[i] <= CLTAPE_MOST_NOISE;
        classified->classes[i] = is_constant || piece->writer == CLTAPE_HOST_WRITER ? WRITTEN
                                 : is_copy                                          ? UNWRITTEN
                                                                                    : DERIVED;
    }
    widen_derived(piece, classified->classes);
}

static void count_suspect_unwritten(const struct classified *classified, uint64_t count,
                                    struct cltape_site site)
{
    const struct cltape_piece *piece = classified->piece;
    struct cltape_fill_result *result = classified->engine->fill_result;
    if (!result->suspect_unwritten_bytes) {
        result->first_suspect = (struct cltape_suspect_site){site.call, piece->object, ""};
        g_strlcpy(result->first_suspect.kernel, piece->writer->kernel, CLTAPE_NAME_SIZE);
    }
    result->suspect_unwritten_bytes += count;
    result->last_suspect_output = classified->engine->position;
}

/* The CLASSIFY stage. Unwritten bytes pass, and a derived byte stays wrong if it was so in the
 * plain run. But once a witness has refuted some bytes, the report is about those alone. */
static void log_suspects(struct classified *classified, struct cltape_site site)
{
    struct cltape_engine *engine = classified->engine;
    const struct cltape_piece *piece = classified->piece;
    uint8_t plain[CLTAPE_PIECE_SIZE], refuted[CLTAPE_PIECE_SIZE], suspect[CLTAPE_PIECE_SIZE];
    read_log(engine, CLTAPE_INPUT_PLAIN_LOG, CLTAPE_LOG_ERRORS, piece, plain);
    read_log(engine, CLTAPE_INPUT_WITNESS_LOG, CLTAPE_LOG_REFUTED, piece, refuted);
    add_to_digest(CLTAPE_FILL_HUGE, piece, classified->huge);
    add_to_digest(CLTAPE_FILL_NOISE, piece, classified->noise);
    uint64_t unwritten = 0, suspect_unwritten = 0;
    for (size_t i = 0; i < piece->size; i++) {
        uint8_t class = classified->classes[i], expected = piece->expected[i];
        uint8_t *actual = &classified->zero[i];
        if (class == WRITTEN && plain[i])
            engine->fill_result->varied_bytes += *actual != (expected ^ plain[i]);
        if (class == DERIVED && *actual == expected)
            *actual ^= plain[i];
        suspect[i] = *actual != expected ? class : class == UNWRITTEN ? UNWRITTEN_ZERO : 0;
        output.derived_bytes += class == DERIVED;
        output.wrong_bytes += suspect[i] && class != UNWRITTEN;
        if (refuted[i]) {
            classified->classes[i] = WRITTEN;
        } else if (class == UNWRITTEN) {
            suspect_unwritten += suspect[i] == UNWRITTEN;
            unwritten++;
            *actual = piece->actual[i] = expected;
        } else if (class == DERIVED && engine->input_logs[CLTAPE_INPUT_WITNESS_LOG]) {
            *actual = expected;
        }
    }
    write_log(engine, CLTAPE_LOG_SUSPECT, piece, suspect);
    if (suspect_unwritten)
        count_suspect_unwritten(classified, suspect_unwritten, site);
    if (unwritten)
        cltape_engine_note_uninitialised(engine, site, piece->object, unwritten);
}

/* The WITNESS stage. */
static void log_refuted(const struct classified *classified)
{
    const struct cltape_piece *piece = classified->piece;
    uint8_t suspect[CLTAPE_PIECE_SIZE], refuted[CLTAPE_PIECE_SIZE];
    read_log(classified->engine, CLTAPE_INPUT_CLASSIFY_LOG, CLTAPE_LOG_SUSPECT, piece, suspect);
    for (size_t i = 0; i < piece->size; i++) {
        bool is_written = classified->classes[i] == WRITTEN;
        refuted[i] = suspect[i] && is_written && classified->zero[i] == piece->expected[i];
        if (!suspect[i] || suspect[i] >= UNWRITTEN_ZERO)
            continue;
        struct witness_counts *counts = &output.by_class[suspect[i]];
        counts->confirmed += !is_written;
        counts->refuted += refuted[i];
        counts->contradicted += is_written && !refuted[i];
    }
    write_log(classified->engine, CLTAPE_LOG_REFUTED, piece, refuted);
}

static bool classify_and_log(struct cltape_engine *engine, const struct cltape_piece *piece,
                             uint8_t *errors, struct cltape_site site)
{
    struct classified classified; /* too large to zero for each piece */
    classified.engine = engine;
    classified.piece = piece;
    classified.zero = errors;
    classify(&classified);
    if (engine->task->fill_plan.stage == CLTAPE_STAGE_CLASSIFY)
        log_suspects(&classified, site);
    else
        log_refuted(&classified);
    return memchr(classified.classes, DERIVED, piece->size) ||
           memchr(classified.classes, UNWRITTEN, piece->size);
}

bool cltape_uninitialised_filter(struct cltape_engine *engine, const struct cltape_piece *piece,
                                 uint8_t *errors, struct cltape_site site)
{
    enum cltape_fill_stage stage = engine->task->fill_plan.stage;
    if (!is_active(engine))
        return false;
    add_to_digest(engine->task->fill, piece, errors);
    if (stage == CLTAPE_STAGE_PLAIN && engine->fill_result->uses_uninitialised &&
        piece->writer != CLTAPE_HOST_WRITER && memcmp(piece->expected, errors, piece->size) != 0) {
        output.may_be_uninitialised = true;
        log_change(engine, CLTAPE_LOG_ERRORS, piece, piece->expected, errors);
    }
    if (stage == CLTAPE_STAGE_LOG) {
        log_change(engine, CLTAPE_LOG_ERRORS, piece, piece->expected, errors);
        log_change(engine, CLTAPE_LOG_TOLERATED, piece, errors, piece->actual);
    }
    bool depends = stage >= CLTAPE_STAGE_CLASSIFY && classify_and_log(engine, piece, errors, site);
    if (stage != CLTAPE_STAGE_PLAIN && stage != CLTAPE_STAGE_CLASSIFY)
        memcpy(errors, piece->expected, piece->size);
    return depends;
}

/* Chance makes a few bytes of anything equal the recorded ones, so most must be. */
static bool is_mostly_refuted(const struct witness_counts *counts)
{
    return counts->refuted > counts->contradicted + counts->confirmed;
}

static void report_output(const struct output *ended, struct cltape_fill_result *result)
{
    const struct witness_counts *unwritten = &ended->by_class[UNWRITTEN];
    memcpy(result->digests, ended->digests, sizeof ended->digests);
    result->may_be_uninitialised = ended->may_be_uninitialised;
    result->derived_bytes = ended->wrong_bytes ? ended->derived_bytes : 0;
    result->confirmed_unwritten_bytes += unwritten->confirmed;
    /* Lost writes can lie beside any number of bytes that rightly stay unwritten. */
    result->shows_lost_writes = unwritten->refuted > unwritten->contradicted ||
                                is_mostly_refuted(&ended->by_class[DERIVED]);
    result->is_refuted = result->shows_lost_writes || is_mostly_refuted(&ended->by_class[WRITTEN]);
}

void cltape_uninitialised_end_output(struct cltape_engine *engine, uint64_t size)
{
    const struct cltape_fill_plan *plan = &engine->task->fill_plan;
    struct cltape_fill_result *result = engine->fill_result;
    struct output ended = output;
    output = (struct output){.offset = ended.offset + size};
    if (!is_active(engine))
        return;
    result->last_output = engine->position;
    report_output(&ended, result);

    bool is_probed = engine->position == plan->probed_output;
    if (is_probed)
        result->probed_digest = ended.digests[engine->task->fill];
    bool is_known = plan->known_digest && result->probed_digest == plan->known_digest;
    if (result->is_refuted || (is_probed && (plan->ends_at_probed || is_known)))
        cltape_engine_conclude(engine, CLTAPE_VERDICT_MATCH);
}

void cltape_uninitialised_skip(uint64_t size)
{
    output.offset += size;
}
