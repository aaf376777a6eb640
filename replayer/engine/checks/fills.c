#include "replayer/engine/checks/fills.h"

#include "replayer/engine/checks/byte_log.h"
#include "replayer/engine/core/engine.h"

#include <string.h>
#include <xxhash.h>

enum byte_class {
    WRITTEN = 1,
    UNWRITTEN,
    DERIVED,
    UNWRITTEN_ZERO, /* only as a claim, which needs no witness: it was 0 when recorded */
};

/* A piece under each fill. */
struct sorting {
    struct cltape_engine *engine;
    const struct cltape_piece *piece;
    uint8_t *errors; /* with zeroes */
    uint8_t huge[CLTAPE_PIECE_SIZE], noise[CLTAPE_PIECE_SIZE];
    uint8_t classes[CLTAPE_PIECE_SIZE];
};

static bool read_log(const struct cltape_engine *engine, enum cltape_fill_log log,
                     const struct cltape_piece *piece, uint8_t *bytes)
{
    return cltape_byte_log_read(engine->task->fill_plan.logs[log],
                                engine->fills.log_offset + piece->data_offset, bytes, piece->size);
}

static void write_log(struct cltape_engine *engine, enum cltape_fill_log log,
                      const struct cltape_piece *piece, const uint8_t *bytes)
{
    cltape_byte_log_write(engine->task->fill_plan.logs[log],
                          engine->fills.log_offset + piece->data_offset, bytes, piece->size,
                          engine->trouble);
}

static void log_change(struct cltape_engine *engine, enum cltape_fill_log log,
                       const struct cltape_piece *piece, const uint8_t *from, const uint8_t *to)
{
    uint8_t change[CLTAPE_PIECE_SIZE];
    for (size_t i = 0; i < piece->size; i++)
        change[i] = from[i] ^ to[i];
    write_log(engine, log, piece, change);
}

static void redo_change(const struct cltape_engine *engine, enum cltape_fill_log log,
                        const struct cltape_piece *piece, const uint8_t *from, uint8_t *to)
{
    read_log(engine, log, piece, to);
    for (size_t i = 0; i < piece->size; i++)
        to[i] ^= from[i];
}

static bool is_active(const struct cltape_engine *engine)
{
    return !cltape_engine_is_past_verdict(engine) && !engine->observer;
}

bool cltape_fills_wants(struct cltape_engine *engine, const struct cltape_piece *piece)
{
    uint8_t bytes[CLTAPE_PIECE_SIZE];
    enum cltape_fill_stage stage = engine->task->fill_plan.stage;
    if (stage == CLTAPE_STAGE_WITNESS)
        return read_log(engine, CLTAPE_LOG_CLAIMS, piece, bytes);
    return stage == CLTAPE_STAGE_JUDGE && (read_log(engine, CLTAPE_LOG_HUGE, piece, bytes) ||
                                           read_log(engine, CLTAPE_LOG_NOISE, piece, bytes) ||
                                           read_log(engine, CLTAPE_LOG_PLAIN, piece, bytes));
}

static void add_to_digest(struct cltape_engine *engine, enum cltape_fill fill,
                          const struct cltape_piece *piece, const uint8_t *errors)
{
    if (memcmp(piece->expected, errors, piece->size) != 0)
        engine->fills.output.digests[fill] +=
            XXH3_64bits_withSeed(errors, piece->size, piece->data_offset);
}

/* Some bytes of a number may well be the same with all fills, so a whole word is derived. */
static void spread_derived(const struct cltape_piece *piece, uint8_t *classes)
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

static void sort(struct sorting *sorting)
{
    const struct cltape_engine *engine = sorting->engine;
    const struct cltape_piece *piece = sorting->piece;
    uint8_t huge[CLTAPE_PIECE_SIZE], noise[CLTAPE_PIECE_SIZE]; /* before the tolerance */
    redo_change(engine, CLTAPE_LOG_HUGE, piece, piece->expected, sorting->huge);
    redo_change(engine, CLTAPE_LOG_NOISE, piece, piece->expected, sorting->noise);
    redo_change(engine, CLTAPE_LOG_HUGE_TOLERATED, piece, sorting->huge, huge);
    redo_change(engine, CLTAPE_LOG_NOISE_TOLERATED, piece, sorting->noise, noise);
    for (size_t i = 0; i < piece->size; i++) {
        bool is_constant =
            sorting->errors[i] == sorting->huge[i] && sorting->errors[i] == sorting->noise[i];
        bool is_copy = piece->actual[i] == 0 && huge[i] == CLTAPE_HUGE_BYTE &&
                       noise[i] >= CLTAPE_LEAST_NOISE && noise[i] <= CLTAPE_MOST_NOISE;
        sorting->classes[i] = is_constant || piece->writer == CLTAPE_HOST_WRITER ? WRITTEN
                              : is_copy                                          ? UNWRITTEN
                                                                                 : DERIVED;
    }
    spread_derived(piece, sorting->classes);
}

static void note_claims(const struct sorting *sorting, uint64_t count, struct cltape_site site)
{
    struct cltape_fill_evidence *evidence = sorting->engine->playback->fill_evidence;
    if (!evidence->claims) {
        evidence->first_claim = (struct cltape_claim_site){site.call, sorting->piece->object, ""};
        g_strlcpy(evidence->first_claim.kernel, sorting->piece->writer->kernel, CLTAPE_NAME_SIZE);
    }
    evidence->claims += count;
    evidence->last_claim = sorting->engine->position;
}

/* A derived byte stays wrong if it was so in the plain run. But once a witness has refuted
 * some claims, the report is about those alone. */
static void judge(struct sorting *sorting, struct cltape_site site)
{
    struct cltape_engine *engine = sorting->engine;
    const struct cltape_piece *piece = sorting->piece;
    uint8_t plain[CLTAPE_PIECE_SIZE], refuted[CLTAPE_PIECE_SIZE], claims[CLTAPE_PIECE_SIZE];
    read_log(engine, CLTAPE_LOG_PLAIN, piece, plain);
    read_log(engine, CLTAPE_LOG_REFUTED, piece, refuted);
    add_to_digest(engine, CLTAPE_FILL_HUGE, piece, sorting->huge);
    add_to_digest(engine, CLTAPE_FILL_NOISE, piece, sorting->noise);
    uint64_t excused = 0, claimed = 0;
    for (size_t i = 0; i < piece->size; i++) {
        uint8_t class = sorting->classes[i], expected = piece->expected[i];
        uint8_t *actual = &sorting->errors[i];
        if (class == WRITTEN && plain[i])
            engine->playback->fill_evidence->varied_bytes += *actual != (expected ^ plain[i]);
        if (class == DERIVED && *actual == expected)
            *actual ^= plain[i];
        claims[i] = *actual != expected ? class : class == UNWRITTEN ? UNWRITTEN_ZERO : 0;
        engine->fills.output.derived_bytes += class == DERIVED;
        engine->fills.output.wrong_bytes += claims[i] && class != UNWRITTEN;
        if (refuted[i]) {
            sorting->classes[i] = WRITTEN;
        } else if (class == UNWRITTEN) {
            claimed += claims[i] == UNWRITTEN;
            excused++;
            *actual = expected;
        } else if (class == DERIVED && engine->task->fill_plan.logs[CLTAPE_LOG_REFUTED]) {
            *actual = expected;
        }
    }
    write_log(engine, CLTAPE_LOG_CLAIMS, piece, claims);
    if (claimed)
        note_claims(sorting, claimed, site);
    if (excused)
        cltape_engine_note_uninitialised(engine, site, piece->object, excused);
}

static void testify(struct sorting *sorting)
{
    struct cltape_engine *engine = sorting->engine;
    const struct cltape_piece *piece = sorting->piece;
    uint8_t claims[CLTAPE_PIECE_SIZE], refuted[CLTAPE_PIECE_SIZE];
    read_log(engine, CLTAPE_LOG_CLAIMS, piece, claims);
    for (size_t i = 0; i < piece->size; i++) {
        refuted[i] =
            claims[i] && sorting->classes[i] == WRITTEN && sorting->errors[i] == piece->expected[i];
        if (!claims[i] || claims[i] == UNWRITTEN_ZERO)
            continue;
        struct cltape_fill_tally *output = &engine->fills.output;
        struct cltape_testimony *testimony = claims[i] == UNWRITTEN ? &output->unwritten
                                             : claims[i] == DERIVED ? &output->derived
                                                                    : &output->written;
        if (refuted[i])
            testimony->reproduced++;
        else if (sorting->classes[i] == WRITTEN)
            testimony->contradicted++;
        else
            testimony->confirmed++;
    }
    write_log(engine, CLTAPE_LOG_REFUTED, piece, refuted);
}

static bool sort_and_weigh(struct cltape_engine *engine, const struct cltape_piece *piece,
                           uint8_t *errors, struct cltape_site site)
{
    struct sorting sorting;
    sorting.engine = engine;
    sorting.piece = piece;
    sorting.errors = errors;
    sort(&sorting);
    if (engine->task->fill_plan.stage == CLTAPE_STAGE_JUDGE)
        judge(&sorting, site);
    else
        testify(&sorting);
    return memchr(sorting.classes, DERIVED, piece->size) ||
           memchr(sorting.classes, UNWRITTEN, piece->size);
}

static void log_errors(struct cltape_engine *engine, const struct cltape_piece *piece,
                       const uint8_t *errors)
{
    bool is_huge = engine->task->fill_plan.fill == CLTAPE_FILL_HUGE;
    log_change(engine, is_huge ? CLTAPE_LOG_HUGE : CLTAPE_LOG_NOISE, piece, piece->expected,
               errors);
    log_change(engine, is_huge ? CLTAPE_LOG_HUGE_TOLERATED : CLTAPE_LOG_NOISE_TOLERATED, piece,
               errors, piece->actual);
}

bool cltape_fills_sift(struct cltape_engine *engine, const struct cltape_piece *piece,
                       uint8_t *errors, struct cltape_site site)
{
    const struct cltape_fill_plan *plan = &engine->task->fill_plan;
    if (!is_active(engine))
        return false;
    add_to_digest(engine, plan->fill, piece, errors);
    if (plan->stage == CLTAPE_STAGE_PLAIN && engine->playback->fill_evidence->has_exposed &&
        piece->writer != CLTAPE_HOST_WRITER && memcmp(piece->expected, errors, piece->size) != 0) {
        engine->fills.output.may_be_fresh = true;
        log_change(engine, CLTAPE_LOG_PLAIN, piece, piece->expected, errors);
    }
    if (plan->stage == CLTAPE_STAGE_LOG)
        log_errors(engine, piece, errors);
    bool depends = plan->stage >= CLTAPE_STAGE_JUDGE && sort_and_weigh(engine, piece, errors, site);
    if (plan->stage != CLTAPE_STAGE_PLAIN && plan->stage != CLTAPE_STAGE_JUDGE)
        memcpy(errors, piece->expected, piece->size);
    return depends;
}

static bool is_mostly_reproduced(const struct cltape_testimony *testimony)
{
    return testimony->reproduced > testimony->contradicted + testimony->confirmed;
}

/* Chance makes a few bytes of anything equal the recorded ones, so most must be. But lost writes
 * can lie beside any number of bytes that rightly stay unwritten. */
static bool shows_lost_writes(const struct cltape_fill_tally *output)
{
    return output->unwritten.reproduced > output->unwritten.contradicted ||
           is_mostly_reproduced(&output->derived);
}

void cltape_fills_end_output(struct cltape_engine *engine, uint64_t size)
{
    const struct cltape_fill_plan *plan = &engine->task->fill_plan;
    struct cltape_fill_evidence *evidence = engine->playback->fill_evidence;
    struct cltape_fill_tally output = engine->fills.output;
    engine->fills = (struct cltape_fill_state){.log_offset = engine->fills.log_offset + size};
    if (!is_active(engine))
        return;
    evidence->reached = engine->position;
    memcpy(evidence->digests, output.digests, sizeof output.digests);
    evidence->may_be_fresh = output.may_be_fresh;
    evidence->derived_bytes = output.wrong_bytes ? output.derived_bytes : 0;
    evidence->confirmed_claims += output.unwritten.confirmed;
    evidence->shows_lost_writes = shows_lost_writes(&output);
    if (evidence->shows_lost_writes || is_mostly_reproduced(&output.written))
        evidence->refuted = engine->position;

    bool is_watched = engine->position == plan->watched;
    if (is_watched)
        evidence->watched_digest = output.digests[plan->fill];
    bool is_known = plan->known_digest && evidence->watched_digest == plan->known_digest;
    if (evidence->refuted || (is_watched && (plan->ends_at_watched || is_known)))
        cltape_engine_conclude(engine, CLTAPE_VERDICT_MATCH);
}
