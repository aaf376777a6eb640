#include "analysis/traces/repack.h"

#include "analysis/traces/new_trace.h"
#include "format/trace/records.h"

#include <glib.h>
#include <inttypes.h>

/* Records are copied as they are encoded, so those of functions unknown to this build stay whole.
 */
struct repacker {
    struct cltape_repack_options options;
    struct cltape_facts_to_store facts;
    struct cltape_container container;
    struct cltape_chunk_cache chunks;
    struct cltape_records records;
    size_t chunk_blocks_done;
    struct cltape_trace_writer *writer;
};

static bool copy_chunks_before(struct repacker *repacker, uint64_t offset,
                               struct cltape_error *error)
{
    const struct cltape_buffer *blocks = &repacker->container.chunk_blocks;
    for (; repacker->chunk_blocks_done < CLTAPE_BLOCK_COUNT(blocks);
         repacker->chunk_blocks_done++) {
        const struct cltape_block *block = CLTAPE_BLOCKS(blocks) + repacker->chunk_blocks_done;
        if (block->offset > offset)
            break;
        for (uint64_t i = 0; i < block->count; i++) {
            struct cltape_cursor chunk;
            if (!cltape_chunk_cache_find(&repacker->chunks, &repacker->container,
                                         block->first_chunk + i, &chunk, error))
                return false;
            cltape_trace_writer_add_chunk(repacker->writer, chunk.at, cltape_cursor_left(&chunk));
        }
    }
    return true;
}

static bool copy_block(struct repacker *repacker, size_t index, struct cltape_error *error)
{
    struct cltape_records *records = &repacker->records;
    if (!cltape_records_load(records, &repacker->container, index, error) ||
        !copy_chunks_before(repacker, records->block->offset, error))
        return false;
    while (cltape_records_remain(records)) {
        struct cltape_record record;
        if (!cltape_records_next(records, &repacker->container, &repacker->chunks, &record, error))
            return false;
        struct cltape_encoded_record entry = {record.type, record.thread, record.time_ns,
                                              records->encoded};
        bool has_new_facts =
            record.type == CLTAPE_RECORD_BUILD && repacker->options.inspection &&
            cltape_facts_to_store_write(&repacker->facts, &record, repacker->writer);
        if (record.type != CLTAPE_RECORD_RESUME && !has_new_facts)
            cltape_trace_writer_add_encoded(repacker->writer, &entry);
    }
    return true;
}

/* Keeps a copy of a damaged original, since what lies beyond the damage may still be of use. */
static bool keep_damaged(const char *trace, struct cltape_repacking *result,
                         struct cltape_error *error)
{
    result->kept = g_strconcat(trace, ".damaged", NULL);
    if (g_file_test(result->kept, G_FILE_TEST_EXISTS))
        return CLTAPE_FAIL(error,
                           "%s is in the way of the damaged original; name an output with -o",
                           result->kept);
    return cltape_output_file_copy(result->kept, CLTAPE_FILE_TRACE, trace, error);
}

/* Takes over `file`. */
static bool write_copy(struct repacker *repacker, struct cltape_output_file *file, bool is_in_place,
                       struct cltape_repacking *result, struct cltape_error *error)
{
    struct cltape_new_trace trace;
    if (!cltape_new_trace_init(&trace, file, !repacker->options.is_quick, error))
        return false;
    repacker->writer = trace.writer;
    bool is_good = true;
    for (size_t i = 0; is_good && i < CLTAPE_BLOCK_COUNT(&repacker->container.record_blocks); i++)
        is_good = cltape_trace_writer_has_stopped(trace.writer) || copy_block(repacker, i, error);
    if (is_good && is_in_place && result->original.is_damaged)
        is_good = keep_damaged(repacker->container.path, result, error);
    if (!is_good) {
        cltape_new_trace_discard(&trace);
        return false;
    }
    return cltape_new_trace_commit(&trace, result->original.facts.complete, &result->written,
                                   error);
}

static bool inspect(const char *trace, struct cltape_inspection *original,
                    struct cltape_error *error)
{
    return cltape_inspect(trace, g_get_num_processors(), original, error) &&
           (!original->is_damaged || original->facts.totals.calls ||
            CLTAPE_FAIL(error,
                        "%s is damaged at offset %" PRIu64
                        ", before its first call, so nothing can be salvaged; get a fresh copy",
                        trace, original->damage_offset));
}

bool cltape_repack(const char *trace, const char *output, struct cltape_repack_options options,
                   struct cltape_repacking *result, struct cltape_error *error)
{
    *result = (struct cltape_repacking){.is_being_recorded = cltape_is_being_recorded(trace)};
    /* A bad input is reported as that, and not as a bad output. */
    if (cltape_file_kind_of(trace) != CLTAPE_FILE_TRACE &&
        !inspect(trace, &result->original, error))
        return false;
    /* The output is begun first, so that it notices any change after the inspection. */
    bool is_in_place = cltape_is_same_file(trace, output);
    g_autoptr(cltape_output_file) file = cltape_output_file_begin(
        output, CLTAPE_FILE_TRACE, is_in_place ? CLTAPE_OUTPUT_IN_PLACE : 0, error);
    struct repacker repacker = {.options = options};
    bool is_done =
        file && inspect(trace, &result->original, error) &&
        (!options.inspection ||
         cltape_facts_to_store_find(&repacker.facts, trace, options.inspection, &result->coverage,
                                    error)) &&
        cltape_container_init(&repacker.container, trace, &result->original.good, error) &&
        write_copy(&repacker, g_steal_pointer(&file), is_in_place, result, error);
    cltape_facts_to_store_release(&repacker.facts);
    cltape_records_release(&repacker.records);
    cltape_chunk_cache_release(&repacker.chunks);
    cltape_container_release(&repacker.container);
    return is_done;
}
