/* The self-describing values that records are made of, and their encoding. */
#pragma once

#include "format/api/constants.h"
#include "format/base/arena.h"
#include "format/base/buffer.h"
#include "format/base/bytes.h"
#include "format/call/limits.h"

/* Data is cut into chunks of this size, each stored once. Only a value's last chunk is shorter. */
enum {
    CLTAPE_CHUNK_SIZE = 16 * 1024
};

enum cltape_value_type {
    CLTAPE_VALUE_NULL,
    CLTAPE_VALUE_OPAQUE, /* a pointer or handle that is not NULL, and of which no more is known */
    CLTAPE_VALUE_NUMBER,
    CLTAPE_VALUE_HANDLE,  /* `number` is a cltape_id */
    CLTAPE_VALUE_ADDRESS, /* `number` is an address in the recorded process */
    CLTAPE_VALUE_BYTES,   /* `count` bytes; when decoded, a NUL follows them */
    CLTAPE_VALUE_LIST,    /* `count` items */
    CLTAPE_VALUE_DATA,    /* `number` bytes, in the `count` chunks that `chunks` names */
};

enum {
    CLTAPE_FIRST_SMALL_NUMBER = 8, /* this first byte and all above it are the number itself */
    CLTAPE_LONGEST_HEAD = 1 + CLTAPE_VARINT_MAX,
    CLTAPE_LONGEST_INLINE_BYTES = 512, /* more is cheaper as chunks than inside a record */
};

struct cltape_value {
    enum cltape_value_type type;
    uint64_t number;
    size_t count;
    union {
        const uint8_t *bytes;
        const char *text;
        struct cltape_value *items;
        const uint64_t *chunks;
    };
};

extern const struct cltape_value cltape_null;

#define CLTAPE_OPAQUE ((struct cltape_value){.type = CLTAPE_VALUE_OPAQUE})

static inline struct cltape_value cltape_number(uint64_t number)
{
    return (struct cltape_value){.type = CLTAPE_VALUE_NUMBER, .number = number};
}

static inline struct cltape_value cltape_handle(cltape_id id)
{
    return (struct cltape_value){.type = id ? CLTAPE_VALUE_HANDLE : CLTAPE_VALUE_NULL,
                                 .number = id};
}

static inline struct cltape_value cltape_address(uint64_t address)
{
    return (struct cltape_value){.type = address ? CLTAPE_VALUE_ADDRESS : CLTAPE_VALUE_NULL,
                                 .number = address};
}

static inline struct cltape_value cltape_bytes(const void *bytes, size_t size)
{
    return (struct cltape_value){.type = CLTAPE_VALUE_BYTES, .count = size, .bytes = bytes};
}

static inline struct cltape_value cltape_list_of(struct cltape_value *items, size_t count)
{
    return (struct cltape_value){.type = CLTAPE_VALUE_LIST, .count = count, .items = items};
}

static inline uint64_t cltape_chunk_count(uint64_t size)
{
    return size / CLTAPE_CHUNK_SIZE + (size % CLTAPE_CHUNK_SIZE != 0);
}

struct cltape_value cltape_text(const char *text);

/* Returns a list of `count` NULL values. If memory runs out, the list is empty and the arena's
 * `failed` is set. */
struct cltape_value cltape_list(struct cltape_arena *arena, size_t count);

/* The next four accept any value. They return 0, a NULL value or "" if it has another type or the
 * index is out of range. */

static inline size_t cltape_value_length(const struct cltape_value *list)
{
    return list->type == CLTAPE_VALUE_LIST ? list->count : 0;
}

static inline const struct cltape_value *cltape_value_item(const struct cltape_value *list,
                                                           size_t index)
{
    return index < cltape_value_length(list) ? &list->items[index] : &cltape_null;
}

static inline cltape_id cltape_value_id(const struct cltape_value *value)
{
    return value->type == CLTAPE_VALUE_HANDLE ? value->number : 0;
}

static inline const char *cltape_value_text(const struct cltape_value *value)
{
    return value->type == CLTAPE_VALUE_BYTES ? value->text : "";
}

/* Returns the value for `key` in a list of alternating keys and values, such as properties or an
 * info. */
const struct cltape_value *cltape_value_lookup(const struct cltape_value *pairs, uint64_t key);

/* Returns a deep copy, made in the arena. */
struct cltape_value cltape_value_copy(struct cltape_arena *arena, const struct cltape_value *value);

enum {
    CLTAPE_VALUE_WEIGHT = 32
};

/* Estimates the memory that a list's items take once they are decoded. DATA counts with its chunk
 * numbers, and if `is_unpacked` with its bytes too. */
uint64_t cltape_value_weight(const struct cltape_value *value, bool is_unpacked);

/* Encodes a value's first byte, and the number that most types have after it. */
static inline uint8_t *cltape_value_put_head(uint8_t *at, enum cltape_value_type type,
                                             uint64_t number)
{
    if (type == CLTAPE_VALUE_NUMBER && number < 256 - CLTAPE_FIRST_SMALL_NUMBER) {
        *at = (uint8_t)(CLTAPE_FIRST_SMALL_NUMBER + number);
        return at + 1;
    }
    *at++ = (uint8_t)type;
    return type > CLTAPE_VALUE_OPAQUE ? cltape_varint_put(at, number) : at;
}

/* Turns long BYTES into DATA while they are encoded. */
typedef struct cltape_value (*cltape_chunker)(void *context, const void *bytes, size_t size);

struct cltape_encoder {
    struct cltape_buffer *output;
    cltape_chunker chunker; /* may be NULL */
    void *context;          /* the chunker's */
};

void cltape_value_encode(const struct cltape_encoder *encoder, const struct cltape_value *value);

/* Returns false if the bytes are malformed. All that the value points to is put in the arena. */
bool cltape_value_decode(struct cltape_cursor *input, struct cltape_arena *arena,
                         struct cltape_value *value);

/* A decoder also tells whether the value contains DATA, and why decoding failed. */
struct cltape_decoder {
    struct cltape_cursor input;
    struct cltape_arena *arena;
    bool has_data;
    uint64_t weight; /* so far, with DATA packed; decoding fails above CLTAPE_LARGEST_RECORD */
    bool is_too_deep;
};

bool cltape_decoder_next(struct cltape_decoder *decoder, struct cltape_value *value);

/* Skips an encoded value, and returns the total size of the DATA in it. A malformed value takes up
 * the rest of the input. */
uint64_t cltape_encoded_data_size(struct cltape_cursor *input);

/* Returns the first item of an encoded list if that is a number, and otherwise UINT64_MAX. */
static inline uint64_t cltape_encoded_first_number(struct cltape_cursor list)
{
    uint64_t number;
    if (list.at == list.end || *list.at++ != CLTAPE_VALUE_LIST ||
        !cltape_varint_get(&list, &number) || list.at == list.end)
        return UINT64_MAX;
    uint8_t first = *list.at++;
    if (first >= CLTAPE_FIRST_SMALL_NUMBER)
        return first - CLTAPE_FIRST_SMALL_NUMBER;
    return first == CLTAPE_VALUE_NUMBER && cltape_varint_get(&list, &number) ? number : UINT64_MAX;
}
