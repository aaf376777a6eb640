#include "replayer/checks/trial.h"

#include <errno.h>
#include <string.h>

static size_t first_difference(const struct cltape_piece *piece)
{
    size_t index = 0;
    while (index < piece->size && piece->expected[index] == piece->actual[index])
        index++;
    return index;
}

/* The part of the piece that lies in the same aligned word as a byte. */
static struct cltape_span word_around(const struct cltape_piece *piece, size_t index)
{
    size_t within = (piece->offset + index) % CLTAPE_SUSPECT_SIZE;
    size_t begin = index - MIN(within, index);
    size_t end = MIN(index - within + CLTAPE_SUSPECT_SIZE, piece->size);
    return (struct cltape_span){begin, end - begin};
}

static void note_suspect(struct cltape_engine *engine, const struct cltape_piece *piece,
                         struct cltape_span word)
{
    struct cltape_suspect *suspect = &engine->setup->evidence->suspect;
    *suspect =
        (struct cltape_suspect){engine->pieces, (uint32_t)word.offset, (uint32_t)word.size, {0}};
    memcpy(suspect->bytes, piece->actual + word.offset, word.size);
}

static size_t judge_plainly(struct cltape_engine *engine, const struct cltape_piece *piece)
{
    size_t index = first_difference(piece);
    if (engine->has_exposed_fresh_bytes && piece->writer != CLTAPE_HOST_WRITER)
        note_suspect(engine, piece, word_around(piece, index));
    return index;
}

/* False if this is the suspect's piece and the fill has not changed it, which settles the matter.
 */
static bool examine_suspect(struct cltape_engine *engine, const struct cltape_piece *piece)
{
    const struct cltape_trial *trial = &engine->setup->trial;
    const struct cltape_suspect *before = &trial->suspect;
    if (before->piece != engine->pieces)
        return true;
    struct cltape_span word = {before->index, MIN(before->size, CLTAPE_SUSPECT_SIZE)};
    if (word.offset + word.size > piece->size)
        return false;
    const uint8_t *now = piece->actual + word.offset;
    /* If so odd a fill gives the recorded bytes, it is the driver that varies. */
    bool is_right = memcmp(now, piece->expected + word.offset, word.size) == 0;
    if (memcmp(now, before->bytes, word.size) == 0 ||
        (is_right && trial->stage == CLTAPE_STAGE_SURVEY))
        return false;
    note_suspect(engine, piece, word);
    engine->setup->evidence->suspect_changes++;
    return true;
}

static void log_piece(struct cltape_engine *engine, const struct cltape_piece *piece)
{
    struct cltape_evidence *evidence = engine->setup->evidence;
    g_autoptr(GBytes) bytes = g_bytes_new_static(piece->actual, piece->size);
    evidence->digest = (evidence->digest + engine->pieces) * G_MAXINT32 + g_bytes_hash(bytes);
    evidence->logged_pieces++;
    FILE *log = engine->setup->trial.pieces;
    if (engine->setup->trial.stage == CLTAPE_STAGE_ZEROES &&
        (fwrite(&engine->pieces, sizeof engine->pieces, 1, log) != 1 ||
         fwrite(piece->actual, piece->size, 1, log) != 1 || fflush(log) != 0))
        cltape_error_set(engine->trouble, "cannot write a temporary file: %s; set TMPDIR",
                         g_strerror(errno));
}

/* What the piece was with zeroes for a fill. */
static const uint8_t *with_zeroes(struct cltape_engine *engine, const struct cltape_piece *piece,
                                  uint8_t *room)
{
    FILE *log = engine->setup->trial.pieces;
    uint64_t *next = &engine->next_logged_piece;
    if (*next < engine->pieces && fread(next, sizeof *next, 1, log) != 1)
        *next = UINT64_MAX;
    return *next == engine->pieces && fread(room, piece->size, 1, log) == 1 ? room
                                                                            : piece->expected;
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

static size_t judge_by_log(struct cltape_engine *engine, const struct cltape_piece *piece,
                           bool is_same)
{
    uint8_t room[CLTAPE_PIECE_SIZE];
    const uint8_t *zeroed = with_zeroes(engine, piece, room);
    if (is_same && zeroed == piece->expected)
        return piece->size;
    if (piece->writer == CLTAPE_HOST_WRITER)
        return first_difference(piece);
    for (size_t index = 0; index < piece->size;) {
        struct cltape_span word = word_around(piece, index);
        bool is_word_derived = is_derived(piece, zeroed, word);
        for (; index < word.offset + word.size; index++) {
            if (is_word_derived || zeroed[index] != piece->actual[index])
                engine->findings->uninitialised_bytes++;
            else if (piece->actual[index] != piece->expected[index])
                return index;
        }
        engine->setup->evidence->derived_bytes += is_word_derived ? word.size : 0;
    }
    return piece->size;
}

size_t cltape_trial_judge(struct cltape_engine *engine, const struct cltape_piece *piece,
                          bool is_same)
{
    enum cltape_stage stage = engine->setup->trial.stage;
    engine->pieces++;
    if (stage == CLTAPE_STAGE_PLAIN)
        return is_same ? piece->size : judge_plainly(engine, piece);
    if (stage == CLTAPE_STAGE_JUDGE)
        return judge_by_log(engine, piece, is_same);
    if (stage != CLTAPE_STAGE_CONTROL && !examine_suspect(engine, piece))
        return 0;
    if (stage != CLTAPE_STAGE_SURVEY && !is_same)
        log_piece(engine, piece);
    return piece->size;
}
