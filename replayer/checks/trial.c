#include "replayer/checks/trial.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

enum {
    WORD_SIZE = 4
};

static void log_piece(struct cltape_engine *engine, FILE *log, const struct cltape_piece *piece)
{
    if (fwrite(&engine->pieces, sizeof engine->pieces, 1, log) != 1 ||
        fwrite(piece->actual, piece->size, 1, log) != 1 || fflush(log) != 0)
        cltape_error_set(engine->trouble, "cannot write a temporary file: %s; set TMPDIR",
                         g_strerror(errno));
}

/* `*next` is the number of the log's next piece. */
static bool is_logged(const struct cltape_engine *engine, FILE *log, uint64_t *next)
{
    if (*next < engine->pieces && fread(next, sizeof *next, 1, log) != 1)
        *next = UINT64_MAX;
    return *next == engine->pieces;
}

bool cltape_trial_next_piece(struct cltape_engine *engine)
{
    const struct cltape_trial *trial = &engine->setup->trial;
    engine->pieces++;
    if (trial->stage != CLTAPE_STAGE_JUDGE)
        return false;
    bool was_wrong = is_logged(engine, trial->plain_pieces, &engine->next_plain_piece);
    return is_logged(engine, trial->zeroed_pieces, &engine->next_zeroed_piece) || was_wrong;
}

/* What the piece was in an earlier stage. */
static const uint8_t *recall(const struct cltape_engine *engine, FILE *log, uint64_t next,
                             const struct cltape_piece *piece, uint8_t *room)
{
    return next == engine->pieces && fread(room, piece->size, 1, log) == 1 ? room : piece->expected;
}

/* The part of the piece that lies in the same aligned word as a byte. */
static struct cltape_span word_around(const struct cltape_piece *piece, size_t index)
{
    size_t within = (piece->offset + index) % WORD_SIZE;
    size_t begin = index - MIN(within, index);
    size_t end = MIN(index - within + WORD_SIZE, piece->size);
    return (struct cltape_span){begin, end - begin};
}

/* One byte of a computed number may well be the same with both fills, so then its word counts. */
static bool is_derived(const struct cltape_piece *piece, const uint8_t *zeroed,
                       struct cltape_span word)
{
    for (size_t i = word.offset; i < word.offset + word.size; i++)
        if (zeroed[i] != piece->actual[i] && (zeroed[i] != 0 || piece->actual[i] != CLTAPE_FILL))
            return true;
    return false;
}

static void judge(struct cltape_engine *engine, struct cltape_piece *piece, struct cltape_site site)
{
    const struct cltape_trial *trial = &engine->setup->trial;
    struct cltape_evidence *evidence = engine->setup->evidence;
    uint8_t rooms[2][CLTAPE_PIECE_SIZE];
    const uint8_t *plain =
        recall(engine, trial->plain_pieces, engine->next_plain_piece, piece, rooms[0]);
    const uint8_t *zeroed =
        recall(engine, trial->zeroed_pieces, engine->next_zeroed_piece, piece, rooms[1]);
    uint64_t excused = 0;
    for (size_t index = 0; index < piece->size;) {
        struct cltape_span word = word_around(piece, index);
        bool is_word_derived = is_derived(piece, zeroed, word);
        evidence->derived_bytes += is_word_derived ? word.size : 0;
        for (; index < word.offset + word.size; index++) {
            if (piece->writer != CLTAPE_HOST_WRITER &&
                (is_word_derived || zeroed[index] != piece->actual[index])) {
                piece->actual[index] = piece->expected[index];
                excused++;
            } else if (plain[index] != piece->actual[index]) {
                evidence->unexplained_bytes += piece->actual[index] != 0;
                evidence->unexplained_zeroes += piece->actual[index] == 0;
            }
        }
    }
    if (excused && !piece->is_hash)
        cltape_engine_note_uninitialised(engine, site, piece->object, excused);
}

void cltape_trial_sift(struct cltape_engine *engine, struct cltape_piece *piece,
                       struct cltape_site site)
{
    const struct cltape_trial *trial = &engine->setup->trial;
    struct cltape_evidence *evidence = engine->setup->evidence;
    if (cltape_engine_is_past_verdict(engine) || engine->observer)
        return;
    bool differs = memcmp(piece->expected, piece->actual, piece->size) != 0;
    uint64_t digest =
        differs ? XXH3_64bits_withSeed(piece->actual, piece->size, engine->pieces) : 0;
    engine->output_digest += digest;
    evidence->digest += digest;

    if (trial->stage == CLTAPE_STAGE_JUDGE) {
        judge(engine, piece, site);
    } else if (differs && trial->stage != CLTAPE_STAGE_PLAIN) {
        if (trial->stage == CLTAPE_STAGE_ZEROES)
            log_piece(engine, trial->zeroed_pieces, piece);
        memcpy(piece->actual, piece->expected, piece->size);
    } else if (differs && engine->has_exposed_fresh_bytes && piece->writer != CLTAPE_HOST_WRITER) {
        log_piece(engine, trial->plain_pieces, piece);
        evidence->suspect.position = engine->position;
    }
}

void cltape_trial_end_output(struct cltape_engine *engine)
{
    const struct cltape_trial *trial = &engine->setup->trial;
    struct cltape_evidence *evidence = engine->setup->evidence;
    uint64_t digest = engine->output_digest;
    engine->output_digest = 0;
    if (evidence->suspect.position == engine->position)
        evidence->suspect.digest = digest;
    if (trial->suspect.position != engine->position)
        return;
    evidence->sighted_digest = digest;
    if (trial->stage != CLTAPE_STAGE_SURVEY)
        return;
    evidence->sighting = digest == trial->suspect.digest ? CLTAPE_SEEN_ALIKE
                         : digest                        ? CLTAPE_SEEN_CHANGED
                                                         : CLTAPE_SEEN_RIGHT;
    if (evidence->sighting != CLTAPE_SEEN_CHANGED)
        engine->findings->verdict = CLTAPE_VERDICT_MISMATCH;
}
