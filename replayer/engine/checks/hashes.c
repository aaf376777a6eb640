#include "replayer/engine/checks/hashes.h"

#include "format/base/hash.h"
#include "replayer/engine/checks/uninitialised.h"

#include <inttypes.h>
#include <string.h>

struct hash_check {
    const struct cltape_spans *start;
    struct cltape_site site;
    bool has_compared, has_launch_result;

    /* The chunk whose hash differs, and why that may prove nothing. */
    struct cltape_difference other_hash;
    const char *doubt;
};

/* The bytes that one hash covers, as they are gathered from pieces. */
struct chunk {
    uint64_t index;
    struct cltape_piece first; /* with the writer of the last piece that a device wrote */
    size_t size, unwritten;
    bool is_ignored;
    const char *doubt; /* why another hash would prove nothing */
    uint8_t bytes[CLTAPE_CHUNK_SIZE];
};

static const char uninitialised[] = "some of these bytes were never initialised";

const char *cltape_hashes_doubt(const struct cltape_engine *engine,
                                const struct cltape_writer *writer)
{
    if (!writer)
        return uninitialised;
    if (engine->addresses.escaped)
        return "these bytes may hold pointers";
    if (writer == CLTAPE_HOST_WRITER || engine->options->tolerance.is_exact)
        return NULL;
    if (writer->cause)
        return writer->cause;
    if (writer->freedoms & CLTAPE_REARRANGING)
        return "the order or the grouping of work-items may change these bytes";
    if (writer->freedoms && (engine->is_other_device || engine->options->tolerance.is_given))
        return "this driver may round differently (--exact makes that a mismatch)";
    return strchr(writer->shape, CLTAPE_PADDING) ? "these bytes include padding" : NULL;
}

static void add_to_chunk(struct chunk *chunk, const struct cltape_engine *engine,
                         const struct cltape_piece *piece)
{
    if (!chunk->size)
        chunk->first = *piece;
    if (piece->writer && (!chunk->first.writer || piece->writer != CLTAPE_HOST_WRITER))
        chunk->first.writer = piece->writer;
    memcpy(chunk->bytes + chunk->size, piece->actual, piece->size);
    chunk->size += piece->size;
    chunk->unwritten += piece->writer ? 0 : piece->size;
    chunk->is_ignored |= piece->writer && piece->writer->freedoms & CLTAPE_FREE_IGNORED;
    chunk->doubt = chunk->doubt ? chunk->doubt : cltape_hashes_doubt(engine, piece->writer);
}

/* A certain difference outranks an earlier one that is in doubt. */
static void note_difference(struct hash_check *check, const struct chunk *chunk)
{
    if (check->other_hash.is_data && (chunk->doubt || !check->doubt))
        return;
    check->doubt = chunk->doubt;
    check->other_hash = (struct cltape_difference){
        .object = chunk->first.object, .is_data = true, .offset = chunk->first.offset};
    g_strlcpy(check->other_hash.kernel, chunk->first.writer->kernel,
              sizeof check->other_hash.kernel);
    g_snprintf(check->other_hash.message, sizeof check->other_hash.message,
               "%s has another hash for the %zu bytes from offset %" PRIu64 " on",
               cltape_object_label(chunk->first.object).text, chunk->size, chunk->first.offset);
}

/* The check for uninitialised memory gets the hash as if it were the output, and so finds out
 * whether it changes with the fill. */
static void compare_hash(struct hash_check *check, struct chunk *chunk)
{
    struct cltape_engine *engine = check->start->engine;
    uint64_t expected, found = cltape_hash(chunk->bytes, chunk->size).low, actual = found;
    if (!cltape_reader_copy(engine->reader, CLTAPE_FIELD(check->start->record, CONTENT_DATA),
                            chunk->index * sizeof expected, &expected, sizeof expected,
                            engine->trouble))
        return;
    check->has_compared = true;
    check->has_launch_result |= *chunk->first.writer->kernel != '\0';
    struct cltape_piece hash = {.object = chunk->first.object,
                                .data_offset = chunk->index * CLTAPE_CHUNK_SIZE,
                                .size = sizeof found,
                                .expected = (const uint8_t *)&expected,
                                .actual = (uint8_t *)&found,
                                .writer = chunk->first.writer,
                                .is_hash = true};
    if (!cltape_uninitialised_concerns(engine, &hash) && found == expected)
        return;
    if (cltape_uninitialised_filter(engine, &hash, (uint8_t *)&actual, check->site))
        chunk->doubt = uninitialised;
    if (actual == expected)
        return;
    engine->findings->fingerprint += found;
    note_difference(check, chunk);
}

static void end_chunk(struct hash_check *check, struct chunk *chunk)
{
    const struct cltape_spans *output = check->start;
    bool is_for_filling =
        !output->window.is_read_only && cltape_spans_have_flag(output, CLTAPE_CONTENT_MAPPED);
    if (chunk->is_ignored)
        cltape_engine_note_ignored(output->engine, check->site);
    else if (chunk->unwritten < chunk->size)
        compare_hash(check, chunk);
    else if (chunk->size && !is_for_filling)
        cltape_engine_note_uninitialised(output->engine, check->site, chunk->first.object,
                                         chunk->size);
    chunk->index++;
    chunk->size = chunk->unwritten = 0;
    chunk->is_ignored = false;
    chunk->doubt = NULL;
}

static void report_hash(const struct hash_check *check)
{
    struct cltape_engine *engine = check->start->engine;
    cltape_engine_note_wrong_data(engine, check->site);
    engine->shared_findings->needs_facts = true;
    if (check->doubt) {
        g_autofree char *doubt =
            g_strconcat(check->doubt,
                        ", and the trace has only their hash; record without --outputs=hash", NULL);
        cltape_engine_make_inconclusive(engine, doubt);
    }
    cltape_engine_differ(engine, check->site, &check->other_hash, "%s", check->other_hash.message);
}

void cltape_hashes_check(const struct cltape_spans *start, struct cltape_site site)
{
    struct cltape_engine *engine = start->engine;
    struct hash_check check = {start, .site = site};
    struct chunk chunk = {0};
    struct cltape_spans walk = *start;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        piece.size = MIN(piece.size, CLTAPE_CHUNK_SIZE - chunk.size);
        add_to_chunk(&chunk, engine, &piece);
        if (chunk.size == CLTAPE_CHUNK_SIZE)
            end_chunk(&check, &chunk);
    }
    end_chunk(&check, &chunk);
    engine->findings->outputs_checked += check.has_compared;
    engine->findings->launch_results_checked += check.has_launch_result;
    cltape_uninitialised_end_output(engine, chunk.index * CLTAPE_CHUNK_SIZE);
    if (check.other_hash.is_data)
        report_hash(&check);
}
