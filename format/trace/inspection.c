#include "format/trace/inspection.h"

#include "format/trace/chunks.h"

/* Loads every chunk, and appends its size to `sizes` as a uint16_t. */
static bool measure_chunks(struct cltape_container *container, struct cltape_buffer *sizes,
                           struct cltape_error *error)
{
    size_t blocks = CLTAPE_BLOCK_COUNT(&container->chunk_blocks);
    const struct cltape_block *last =
        blocks ? CLTAPE_BLOCKS(&container->chunk_blocks) + blocks - 1 : NULL;
    struct cltape_chunk_cache cache = {0};
    bool is_valid = true;
    for (uint64_t i = 0; is_valid && last && i < last->first_chunk + last->count; i++) {
        struct cltape_cursor chunk = {0};
        is_valid = cltape_chunk_cache_find(&cache, container, i, &chunk, error);
        uint16_t size = (uint16_t)cltape_cursor_left(&chunk);
        cltape_buffer_append(sizes, &size, sizeof size);
    }
    cltape_chunk_cache_release(&cache);
    return is_valid && (!sizes->failed ||
                        CLTAPE_FAIL(error, "out of memory while reading %s", container->path));
}

static bool has_its_chunks(const struct cltape_value *value, const struct cltape_buffer *sizes)
{
    for (size_t i = 0; value->type == CLTAPE_VALUE_DATA && i < value->count; i++)
        if (value->chunks[i] >= CLTAPE_ITEM_COUNT(sizes, uint16_t) ||
            CLTAPE_ITEMS(sizes, uint16_t)[value->chunks[i]] !=
                cltape_min(CLTAPE_CHUNK_SIZE, value->number - i * CLTAPE_CHUNK_SIZE))
            return false;
    return true;
}

/* The reader does not load the data of content records, so their chunks are checked here. */
static bool check_records(struct cltape_reader *reader, const struct cltape_buffer *chunk_sizes,
                          struct cltape_error *error)
{
    struct cltape_container *container = cltape_reader_container(reader);
    struct cltape_record record;
    enum cltape_read_result result;
    while ((result = cltape_reader_next(reader, &record, error)) == CLTAPE_READ_RECORD)
        if (cltape_record_has_content(record.type) &&
            !(has_its_chunks(CLTAPE_FIELD(&record, CONTENT_DATA), chunk_sizes) &&
              has_its_chunks(CLTAPE_FIELD(&record, CONTENT_BEFORE), chunk_sizes)))
            return cltape_container_damaged(container, container->records_offset,
                                            "a record's data is missing", error);
    return result == CLTAPE_READ_DONE;
}

static bool check(const char *path, unsigned cores, struct cltape_readable_part *extent,
                  struct cltape_trace_facts *facts, struct cltape_error *error)
{
    struct cltape_reader *reader = cltape_reader_open_part(path, extent, error);
    if (!reader)
        return false;
    cltape_reader_use_cores(reader, cores);
    struct cltape_buffer chunk_sizes = {0};
    bool is_valid = cltape_reader_verify(reader, error) &&
                    measure_chunks(cltape_reader_container(reader), &chunk_sizes, error) &&
                    check_records(reader, &chunk_sizes, error);
    if (is_valid)
        *facts = *cltape_reader_facts(reader);
    cltape_buffer_release(&chunk_sizes);
    cltape_reader_close(reader);
    return is_valid;
}

/* Damage is not found in the order of the file, so the part before each find is checked again. */
bool cltape_inspect(const char *path, unsigned cores, struct cltape_inspection *inspection,
                    struct cltape_error *error)
{
    *inspection = (struct cltape_inspection){.good = {.end = UINT64_MAX}};
    struct cltape_readable_part *good = &inspection->good;
    while (!check(path, cores, good, &inspection->facts, error)) {
        if (good->damage == CLTAPE_NO_DAMAGE)
            return false;
        if (!inspection->is_damaged || good->damage < inspection->damage_offset) {
            inspection->damage = *error;
            inspection->damage_offset = good->damage;
        }
        inspection->is_damaged = true;
        if (good->damage < CLTAPE_FILE_HEADER_SIZE)
            good->ignores_header = true;
        else
            good->end = good->damage;
    }
    return true;
}
