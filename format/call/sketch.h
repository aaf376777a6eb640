/* A sketch stands for the bytes of a large object in a deep trace.
 *
 * The object is cut into equal *tiles*, of which the last also takes what is left over. A sketch
 * has three arrays, each with an item for every tile:
 *
 *     samples   the tile's first 16 bytes, which show an error that is small but widespread
 *     sums      a float, the weighted sum of its numbers, which shows a large error anywhere in it
 *     hashes    32 bits, which show any change at all in bytes that must be exact
 *
 * docs/format.md has the details that a reader needs. */
#pragma once

#include "format/call/layout.h"
#include "format/call/record.h"

enum {
    CLTAPE_LARGEST_WHOLE = 64 << 10, /* a deep trace sketches any larger object */
    CLTAPE_SAMPLE_SIZE = 16,
    CLTAPE_MOST_TILES = 4096,
};

/* The type of the numbers that are summed. */
enum cltape_summand {
    CLTAPE_SUMMAND_UNKNOWN,
    CLTAPE_SUMMAND_UCHAR,
    CLTAPE_SUMMAND_CHAR,
    CLTAPE_SUMMAND_USHORT,
    CLTAPE_SUMMAND_SHORT,
    CLTAPE_SUMMAND_INT,
    CLTAPE_SUMMAND_HALF,
    CLTAPE_SUMMAND_FLOAT,
    CLTAPE_SUMMAND_DOUBLE,
    CLTAPE_SUMMAND_COUNT
};

/* A DEEP record holds these numbers in this order. They are all 0 for an object that is whole. */
struct cltape_sketch {
    uint64_t object_size, tile_size;
    uint64_t summand;
};

enum {
    CLTAPE_SKETCH_FIELD_COUNT = sizeof(struct cltape_sketch) / sizeof(uint64_t)
};

/* Returns the summand of a pointer whose type has this name, such as "float4*". That of a pointer
 * to bytes is unknown, since programs cast those. */
enum cltape_summand cltape_summand_named(const char *type);

/* Plans the sketch of an object that is larger than CLTAPE_LARGEST_WHOLE. An unknown summand is
 * taken from an image's format, or guessed from the bytes. */
struct cltape_sketch cltape_sketch_plan(const struct cltape_memory *memory,
                                        enum cltape_summand summand, const uint8_t *object);

/* The functions below need a valid sketch. */
bool cltape_sketch_is_valid(const struct cltape_sketch *sketch);

static inline uint64_t cltape_sketch_tiles(const struct cltape_sketch *sketch)
{
    return sketch->object_size / sketch->tile_size;
}

/* Returns the number of bytes in a tile, which begins at `tile * tile_size`. */
static inline uint64_t cltape_sketch_tile_size(const struct cltape_sketch *sketch, uint64_t tile)
{
    return tile + 1 < cltape_sketch_tiles(sketch) ? sketch->tile_size
                                                  : sketch->object_size - tile * sketch->tile_size;
}

/* These return where a tile's items lie among the sketch's bytes. Its sample is at 16 * `tile`. */
static inline uint64_t cltape_sketch_sum_at(const struct cltape_sketch *sketch, uint64_t tile)
{
    return cltape_sketch_tiles(sketch) * CLTAPE_SAMPLE_SIZE + tile * sizeof(float);
}

static inline uint64_t cltape_sketch_hash_at(const struct cltape_sketch *sketch, uint64_t tile)
{
    return cltape_sketch_sum_at(sketch, cltape_sketch_tiles(sketch)) + tile * sizeof(uint32_t);
}

static inline uint64_t cltape_sketch_size(const struct cltape_sketch *sketch)
{
    return cltape_sketch_hash_at(sketch, cltape_sketch_tiles(sketch));
}

/* Writes the sketch of an object to `bytes`. `similar` may be NULL, or another version of that
 * sketch, which saves summing the tiles that have not changed. */
void cltape_sketch_make(const struct cltape_sketch *sketch, const uint8_t *object,
                        const uint8_t *similar, uint8_t *bytes);

/* Whether a tile only repeats its sample, as one of zeroes does. `bytes` is the sketch, and `room`
 * gets as many bytes as the tile has, which then are the tile's own. */
bool cltape_sketch_expand(const struct cltape_sketch *sketch, const uint8_t *bytes, uint64_t tile,
                          uint8_t *room);

/* Returns what a tile's sum would be if no number were negative. */
double cltape_sketch_magnitude(const struct cltape_sketch *sketch, const uint8_t *object,
                               uint64_t tile);

/* Returns the sketch in a DEEP record. */
static inline struct cltape_sketch cltape_record_sketch(const struct cltape_record *record)
{
    struct cltape_sketch sketch;
    cltape_numbers_unpack(CLTAPE_FIELD(record, DEEP_SKETCH), &sketch, CLTAPE_SKETCH_FIELD_COUNT);
    return sketch;
}

/* Whether a record shows an object around a launch of this very trace. `minimize` adds a DEEP
 * record of another kind, with the wrong result that it started from. */
static inline bool cltape_record_is_deep(const struct cltape_record *record)
{
    return record->type == CLTAPE_RECORD_DEEP && !CLTAPE_FIELD(record, DEEP_FAULT)->type;
}

/* A DEEP record that is to be written. The mask and the fault may be NULL values. */
struct cltape_deep_record {
    uint64_t ticket;
    cltape_id object;
    unsigned flags;
    struct cltape_value data, mask;
    struct cltape_sketch sketch;
    struct cltape_value fault;
};

/* Returns its fields as a list in the arena. */
struct cltape_value cltape_deep_fields(struct cltape_arena *arena,
                                       struct cltape_deep_record record);
