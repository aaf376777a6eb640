#include "format/trace/compressor.h"

#include "format/base/hash.h"
#include "format/call/record.h"
#include "format/trace/filter.h"

#define ZSTD_STATIC_LINKING_ONLY /* for one parameter, which is only a hint */
#include <zstd.h>

enum {
    FRAME_HEADER_SIZE = 8,
    ESTIMATE_COUNT = 4,
    ESTIMATE_SIZE = 512,
    QUICK_SAMPLE = 16 * 1024,
    THOROUGH_SAMPLE = 512 * 1024,
};

static const int levels[] = {
    [CLTAPE_EFFORT_FASTEST] = -7,
    [CLTAPE_EFFORT_FAST] = 1,
    [CLTAPE_EFFORT_NORMAL] = 3,
    [CLTAPE_EFFORT_SMALLEST] = 19,
};

/* These filters suit scalars, complex numbers, and pixels of three or four channels. */
static const uint8_t candidates[] = {
    CLTAPE_FILTER(2, 1, 1), CLTAPE_FILTER(2, 1, 2), CLTAPE_FILTER(2, 2, 1), CLTAPE_FILTER(2, 2, 2),
    CLTAPE_FILTER(2, 3, 1), CLTAPE_FILTER(2, 4, 1), CLTAPE_FILTER(2, 4, 2), CLTAPE_FILTER(2, 1, 0),
    CLTAPE_FILTER(3, 1, 1), CLTAPE_FILTER(3, 1, 2), CLTAPE_FILTER(3, 2, 1), CLTAPE_FILTER(1, 1, 1),
    CLTAPE_FILTER(1, 2, 1), CLTAPE_FILTER(1, 3, 1), CLTAPE_FILTER(1, 4, 1), CLTAPE_FILTER(0, 1, 1),
    CLTAPE_FILTER(0, 3, 1), CLTAPE_FILTER(0, 4, 1),
};

/* Returns the output's size, or SIZE_MAX if memory ran out. */
static size_t compress(struct cltape_compressor *compressor, enum cltape_effort effort,
                       const uint8_t *bytes, size_t size, struct cltape_buffer *output)
{
    size_t room = ZSTD_compressBound(size);
    output->size = 0;
    if (!bytes || !cltape_buffer_reserve(output, room))
        return SIZE_MAX;
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, levels[effort]);
    size_t result = ZSTD_compress2(compressor->zstd, output->data, room, bytes, size);
    if (ZSTD_isError(result))
        return SIZE_MAX;
    return output->size = result;
}

/* Returns the bytes with the first `filtered_size` of them filtered, or NULL if memory ran out. */
static const uint8_t *filter_into_scratch(struct cltape_compressor *compressor, unsigned filter,
                                          const uint8_t *bytes, size_t filtered_size, size_t size)
{
    if (!filter)
        return bytes;
    uint8_t *scratch = cltape_buffer_reserve(&compressor->filtered, size);
    if (scratch) {
        cltape_filter_apply(filter, bytes, scratch, filtered_size);
        memcpy(scratch + filtered_size, bytes + filtered_size, size - filtered_size);
    }
    return scratch;
}

/* Returns one of `count` samples that are spread evenly over the data. */
static struct cltape_cursor sample_of(struct cltape_cursor data, size_t size, size_t index,
                                      size_t count)
{
    size = cltape_min(size, cltape_cursor_left(&data));
    size_t offset = (cltape_cursor_left(&data) - size) / (count + 1) * (index + 1);
    offset -= offset % CLTAPE_CHUNK_ALIGNMENT;
    return (struct cltape_cursor){data.at + offset, data.at + offset + size};
}

static size_t try_filter(struct cltape_compressor *compressor, unsigned filter,
                         struct cltape_cursor sample)
{
    size_t size = cltape_cursor_left(&sample);
    return compress(compressor, CLTAPE_EFFORT_FAST,
                    filter_into_scratch(compressor, filter, sample.at, size, size), size,
                    &compressor->compressed_sample);
}

static unsigned most_promising(struct cltape_cursor data)
{
    unsigned best = 0;
    uint64_t fewest_bits = UINT64_MAX;
    for (size_t i = 0; i < CLTAPE_COUNT_OF(candidates); i++) {
        uint64_t bits = 0;
        for (size_t n = 0; n < ESTIMATE_COUNT; n++) {
            struct cltape_cursor sample = sample_of(data, ESTIMATE_SIZE, n, ESTIMATE_COUNT);
            bits += cltape_filter_estimate(candidates[i], sample.at, cltape_cursor_left(&sample));
        }
        best = bits < fewest_bits ? candidates[i] : best;
        fewest_bits = cltape_min(bits, fewest_bits);
    }
    return best;
}

/* A filter would hide the repetitions in text and code, and only compressing a sample shows
 * that. */
static unsigned choose_filter(struct cltape_compressor *compressor, enum cltape_effort effort,
                              struct cltape_cursor data)
{
    bool is_thorough = effort == CLTAPE_EFFORT_SMALLEST;
    struct cltape_cursor sample =
        sample_of(data, is_thorough ? THOROUGH_SAMPLE : QUICK_SAMPLE, 0, 1);
    size_t smallest = try_filter(compressor, 0, sample);
    smallest -= smallest / 64;
    unsigned best = 0;
    for (size_t i = 0; i < (is_thorough ? CLTAPE_COUNT_OF(candidates) : 1); i++) {
        unsigned filter = is_thorough ? candidates[i] : most_promising(data);
        size_t size = try_filter(compressor, filter, sample);
        best = size < smallest ? filter : best;
        smallest = cltape_min(size, smallest);
    }
    return best;
}

/* Lengthens the payload to at least this size, with a frame that zstd skips. */
static void pad(struct cltape_buffer *payload, size_t least)
{
    if (payload->size >= least)
        return;
    size_t size = cltape_max(least - payload->size, FRAME_HEADER_SIZE);
    uint8_t *frame = cltape_buffer_reserve(payload, size);
    if (!frame)
        return;
    memset(frame, 0xff, size); /* zeroes would look unwritten */
    cltape_store(frame, 4, ZSTD_MAGIC_SKIPPABLE_START);
    cltape_store(frame + 4, 4, size - FRAME_HEADER_SIZE);
    payload->size += size;
}

/* Returns the payload size that the reader's limit on unpacking demands. A source that many records
 * name is stored once, but unpacked for each. The factor 2 allows for decompressing its chunks,
 * which counts too. */
static size_t payload_for_unpacking(const struct cltape_block *block,
                                    const struct cltape_buffer *raw)
{
    struct cltape_cursor records = {raw->data, raw->data + raw->size};
    uint64_t unpacked = 0, type, thread;
    for (uint32_t left = block->type == CLTAPE_BLOCK_CHUNKS ? 0 : block->count;
         left && cltape_varint_get(&records, &type) && cltape_varint_get(&records, &thread);
         left--) {
        uint64_t size = cltape_encoded_data_size(&records);
        unpacked += cltape_record_has_content((enum cltape_record_type)type) ? 0 : size;
    }
    return 2 * unpacked / CLTAPE_UNPACKING_PER_BYTE;
}

bool cltape_compressor_run(struct cltape_compressor *compressor, enum cltape_effort effort,
                           const struct cltape_buffer *raw, struct cltape_block *block,
                           struct cltape_buffer *payload)
{
    if (!compressor->zstd && !(compressor->zstd = ZSTD_createCCtx()))
        return false;
    /* The fastest level would skip entropy coding, which is the only step that shrinks filtered
     * numbers. */
    ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
    block->raw_size = (uint32_t)raw->size;
    size_t data_size = cltape_block_data_size(block);
    struct cltape_cursor data = {raw->data, raw->data + data_size};
    block->filter = data_size ? (uint16_t)choose_filter(compressor, effort, data) : 0;
    const uint8_t *bytes =
        filter_into_scratch(compressor, block->filter, raw->data, data_size, raw->size);

    /* Records and filtered numbers gain nothing from the normal level over the fast one. The
     * slowest level is used only after the fast one has shown that the data is not noise. */
    bool is_quick = effort == CLTAPE_EFFORT_SMALLEST ||
                    (effort == CLTAPE_EFFORT_NORMAL && (block->filter || !data_size));
    size_t size =
        compress(compressor, is_quick ? CLTAPE_EFFORT_FAST : effort, bytes, raw->size, payload);
    if (effort == CLTAPE_EFFORT_SMALLEST && size < raw->size)
        size = compress(compressor, effort, bytes, raw->size, payload);
    pad(payload, cltape_max(cltape_block_least_payload(block), payload_for_unpacking(block, raw)));
    block->payload_size = (uint32_t)payload->size;
    block->checksum = cltape_hash(payload->data, payload->size).low;
    return size != SIZE_MAX && !payload->failed;
}

void cltape_compressor_release(struct cltape_compressor *compressor)
{
    ZSTD_freeCCtx(compressor->zstd);
    cltape_buffer_release(&compressor->filtered);
    cltape_buffer_release(&compressor->compressed_sample);
}
