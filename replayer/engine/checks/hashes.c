#include "replayer/engine/checks/hashes.h"

#include "format/base/hash.h"
#include "replayer/engine/checks/uninitialised.h"

#include <inttypes.h>

/* The bytes that one hash covers, as they are gathered from pieces. */
struct chunk {
    uint64_t index;
    struct cltape_piece first; /* with the writer of the last piece that a device wrote */
    size_t size, unwritten;
    const char *doubt; /* why another hash would prove nothing */
    uint8_t bytes[CLTAPE_CHUNK_SIZE];
};

struct check {
    const struct cltape_spans *output;
    struct cltape_site site;
    bool has_compared, has_launch_result, differs;
    const char *doubt; /* about `first` */
    struct cltape_difference first;
    size_t first_size;
};

static const char uninitialised[] = "some of these bytes were never initialised";

static bool may_be_rounded(const struct cltape_writer *writer)
{
    unsigned elements = cltape_shape_elements(writer->shape) | writer->other_types;
    for (enum cltape_element element = CLTAPE_HALF; element < CLTAPE_ELEMENT_COUNT; element++)
        if (elements >> element & 1)
            return true;
    return strchr(writer->shape, CLTAPE_UNTYPED);
}

/* Returns why another hash of bytes with this writer would prove nothing, or NULL. */
static const char *doubt_about(const struct cltape_engine *engine,
                               const struct cltape_writer *writer)
{
    if (!writer)
        return uninitialised;
    if (engine->addresses.escaped)
        return "these bytes may hold pointers";
    if (writer == CLTAPE_HOST_WRITER || engine->options->tolerance.is_exact)
        return NULL;
    if (engine->is_tolerant && may_be_rounded(writer))
        return "this driver may round differently (--exact makes that a mismatch)";
    return strchr(writer->shape, CLTAPE_PADDING) ? "these bytes include padding" : NULL;
}

static void add(struct chunk *chunk, const struct cltape_engine *engine,
                const struct cltape_piece *piece)
{
    if (!chunk->size)
        chunk->first = *piece;
    if (piece->writer && (!chunk->first.writer || piece->writer != CLTAPE_HOST_WRITER))
        chunk->first.writer = piece->writer;
    memcpy(chunk->bytes + chunk->size, piece->actual, piece->size);
    chunk->size += piece->size;
    chunk->unwritten += piece->writer ? 0 : piece->size;
    chunk->doubt = chunk->doubt ? chunk->doubt : doubt_about(engine, piece->writer);
}

/* A certain difference outranks an earlier one that is in doubt. */
static void note_difference(struct check *check, const struct chunk *chunk)
{
    if (check->differs && (chunk->doubt || !check->doubt))
        return;
    check->differs = true;
    check->doubt = chunk->doubt;
    check->first_size = chunk->size;
    check->first = (struct cltape_difference){
        .object = chunk->first.object, .is_data = true, .offset = chunk->first.offset};
    g_strlcpy(check->first.kernel, chunk->first.writer->kernel, sizeof check->first.kernel);
}

/* The check for uninitialised memory gets the hash as if it were the output, and so finds out
 * whether it changes with the fill. */
static void compare(struct check *check, struct chunk *chunk)
{
    struct cltape_engine *engine = check->output->engine;
    uint64_t expected, found = cltape_hash(chunk->bytes, chunk->size).low, actual = found;
    if (!cltape_reader_copy(
            engine->playback->reader, CLTAPE_FIELD(check->output->record, CONTENT_DATA),
            chunk->index * sizeof expected, &expected, sizeof expected, engine->trouble))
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

static void end_chunk(struct check *check, struct chunk *chunk)
{
    const struct cltape_spans *output = check->output;
    bool is_for_filling =
        !output->window.is_read_only && cltape_spans_have_flag(output, CLTAPE_CONTENT_MAPPED);
    if (chunk->unwritten < chunk->size)
        compare(check, chunk);
    else if (chunk->size && !is_for_filling)
        cltape_engine_note_uninitialised(output->engine, check->site, chunk->first.object,
                                         chunk->size);
    chunk->index++;
    chunk->size = chunk->unwritten = 0;
    chunk->doubt = NULL;
}

static void report(const struct check *check)
{
    struct cltape_engine *engine = check->output->engine;
    cltape_engine_note_wrong_data(engine, check->site);
    if (check->doubt) {
        g_autofree char *doubt =
            g_strconcat(check->doubt,
                        ", and the trace has only their hash; record without --outputs=hash", NULL);
        cltape_engine_make_inconclusive(engine, doubt);
    }
    cltape_engine_differ(engine, check->site, &check->first,
                         "%s has another hash for the %zu bytes from offset %" PRIu64 " on",
                         cltape_object_label(check->first.object).text, check->first_size,
                         check->first.offset);
}

void cltape_hashes_check(const struct cltape_spans *output, struct cltape_site site)
{
    struct check check = {.output = output, .site = site};
    struct chunk chunk = {0};
    struct cltape_spans walk = *output;
    for (struct cltape_piece piece = {0}; cltape_spans_next(&walk, &piece);) {
        piece.size = MIN(piece.size, CLTAPE_CHUNK_SIZE - chunk.size);
        add(&chunk, output->engine, &piece);
        if (chunk.size == CLTAPE_CHUNK_SIZE)
            end_chunk(&check, &chunk);
    }
    end_chunk(&check, &chunk);
    output->engine->findings->outputs_checked += check.has_compared;
    output->engine->findings->launch_results_checked += check.has_launch_result;
    cltape_uninitialised_end_output(output->engine, chunk.index * CLTAPE_CHUNK_SIZE);
    if (check.differs)
        report(&check);
}
