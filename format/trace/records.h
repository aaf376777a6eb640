/* Decodes the records of one block, without pairing them into calls. A zeroed one has none left. */
#pragma once

#include "format/call/record.h"
#include "format/trace/chunks.h"

struct cltape_records {
    const struct cltape_block *block;
    struct cltape_buffer raw;
    struct cltape_cursor items, times;
    uint32_t left; /* of the records that its header counts */
    uint64_t time_ns;
    uint64_t unpacked;            /* the bytes unpacked for all records so far */
    struct cltape_arena arena;    /* holds the latest record's values */
    struct cltape_cursor encoded; /* that record's fields */
    uint64_t weight;              /* see cltape_value_weight */
};

/* Starts on a block. `index` counts only the container's blocks of records. */
bool cltape_records_load(struct cltape_records *records, struct cltape_container *container,
                         size_t index, struct cltape_error *error);

static inline bool cltape_records_remain(const struct cltape_records *records)
{
    return records->items.at != records->items.end;
}

/* Decodes the next record and checks its fields' types. DATA values become BYTES, except in content
 * records. */
bool cltape_records_next(struct cltape_records *records, struct cltape_container *container,
                         struct cltape_chunk_cache *chunks, struct cltape_record *record,
                         struct cltape_error *error);
void cltape_records_release(struct cltape_records *records);

/* Checks that records have the types and lengths that the rest of cltape relies on. */
bool cltape_check_fields(enum cltape_record_type type, const struct cltape_value *fields);

/* Checks a call against its function's signature: the inputs before it has returned, and the
 * outputs and the result afterwards. */
bool cltape_check_call(const struct cltape_call *call);
