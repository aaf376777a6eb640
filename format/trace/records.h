/* Goes through the records of one block, each by itself. A zeroed one is at its end. */
#pragma once

#include "format/call/record.h"
#include "format/trace/chunks.h"

struct cltape_records {
    const struct cltape_block *block;
    struct cltape_buffer raw;
    struct cltape_cursor items, times;
    uint32_t left; /* of the records that its header counts */
    uint64_t time_ns;
    uint64_t unpacked;            /* bytes, for all records so far */
    struct cltape_arena arena;    /* of the latest record */
    struct cltape_cursor encoded; /* its fields */
    uint64_t weight;              /* of those */
};

/* `index` counts the container's blocks of records. */
bool cltape_records_load(struct cltape_records *records, struct cltape_container *container,
                         size_t index, struct cltape_error *error);

static inline bool cltape_records_remain(const struct cltape_records *records)
{
    return records->items.at != records->items.end;
}

/* Checks the fields' types. DATA values become BYTES, except in content records. */
bool cltape_records_next(struct cltape_records *records, struct cltape_container *container,
                         struct cltape_chunk_cache *chunks, struct cltape_record *record,
                         struct cltape_error *error);
void cltape_records_release(struct cltape_records *records);
