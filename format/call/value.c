#include "format/call/value.h"

#include <string.h>

enum {
    FIRST_SMALL_NUMBER = 8, /* this first byte and all above it are the number itself */
    SMALL_NUMBER_COUNT = 256 - FIRST_SMALL_NUMBER,
    LONGEST_INLINE_BYTES = 512,
    DEEPEST_LIST = 8,
};

const struct cltape_value cltape_null;

struct cltape_value cltape_text(const char *text)
{
    return cltape_bytes(text, strlen(text));
}

struct cltape_value cltape_list(struct cltape_arena *arena, size_t count)
{
    struct cltape_value *items = cltape_arena_alloc(arena, count, sizeof *items);
    if (items)
        memset(items, 0, count * sizeof *items);
    return cltape_list_of(items, items ? count : 0);
}

const struct cltape_value *cltape_value_lookup(const struct cltape_value *pairs, uint64_t key)
{
    for (size_t i = 0; i + 1 < cltape_value_length(pairs); i += 2)
        if (pairs->items[i].number == key)
            return &pairs->items[i + 1];
    return &cltape_null;
}

struct cltape_value cltape_value_copy(struct cltape_arena *arena, const struct cltape_value *value)
{
    struct cltape_value copy = *value;
    if (value->type == CLTAPE_VALUE_LIST) {
        copy = cltape_list(arena, value->count);
        for (size_t i = 0; i < copy.count; i++)
            copy.items[i] = cltape_value_copy(arena, &value->items[i]);
    } else if (value->type == CLTAPE_VALUE_BYTES || value->type == CLTAPE_VALUE_DATA) {
        size_t width = value->type == CLTAPE_VALUE_DATA ? sizeof *value->chunks : 1;
        copy.text = cltape_arena_copy(arena, value->bytes, value->count * width);
        if (!copy.text)
            return cltape_null;
    }
    return copy;
}

static void put_varint(struct cltape_buffer *output, uint64_t number)
{
    uint8_t *at = cltape_buffer_reserve(output, CLTAPE_VARINT_MAX);
    if (at)
        output->size += (size_t)(cltape_varint_put(at, number) - at);
}

/* The first byte and the number that most types have after it. */
static void put_head(struct cltape_buffer *output, enum cltape_value_type type, uint64_t number)
{
    uint8_t *at = cltape_buffer_reserve(output, 1 + CLTAPE_VARINT_MAX);
    if (!at)
        return;
    bool is_small = type == CLTAPE_VALUE_NUMBER && number < SMALL_NUMBER_COUNT;
    *at = (uint8_t)(is_small ? FIRST_SMALL_NUMBER + number : type);
    bool has_number = !is_small && type > CLTAPE_VALUE_OPAQUE;
    output->size += has_number ? (size_t)(cltape_varint_put(at + 1, number) - at) : 1;
}

static void encode_data(struct cltape_buffer *output, const struct cltape_value *data)
{
    put_head(output, CLTAPE_VALUE_DATA, data->number);
    uint64_t expected = 0;
    for (size_t i = 0; i < data->count; i++) {
        put_varint(output, cltape_zigzag(data->chunks[i] - expected));
        expected = data->chunks[i] + 1;
    }
}

void cltape_value_encode(const struct cltape_encoder *encoder, const struct cltape_value *value)
{
    if (value->type < CLTAPE_VALUE_BYTES) {
        put_head(encoder->output, value->type, value->number);
    } else if (value->type == CLTAPE_VALUE_LIST) {
        put_head(encoder->output, value->type, value->count);
        for (size_t i = 0; i < value->count; i++)
            cltape_value_encode(encoder, &value->items[i]);
    } else if (value->type == CLTAPE_VALUE_DATA) {
        encode_data(encoder->output, value);
    } else if (value->count > LONGEST_INLINE_BYTES && encoder->chunker) {
        struct cltape_value data = encoder->chunker(encoder->arena, value->bytes, value->count);
        encode_data(encoder->output, &data);
    } else {
        put_head(encoder->output, value->type, value->count);
        cltape_buffer_append(encoder->output, value->bytes, value->count);
    }
}

static bool decode_chunks(struct cltape_cursor *input, struct cltape_arena *arena,
                          struct cltape_value *data)
{
    uint64_t count = data->number / CLTAPE_CHUNK_SIZE + (data->number % CLTAPE_CHUNK_SIZE != 0);
    if (count > cltape_cursor_left(input))
        return false;
    uint64_t *chunks = cltape_arena_alloc(arena, count, sizeof *chunks);
    uint64_t expected = 0;
    for (size_t i = 0; chunks && i < count; i++) {
        if (!cltape_varint_get(input, &chunks[i]))
            return false;
        chunks[i] = expected + cltape_unzigzag(chunks[i]);
        expected = chunks[i] + 1;
    }
    data->count = count;
    data->chunks = chunks;
    return chunks != NULL;
}

static bool decode(struct cltape_cursor *input, struct cltape_arena *arena, unsigned depth,
                   struct cltape_value *value)
{
    if (input->at == input->end)
        return false;
    uint8_t first = *input->at++;
    if (first >= FIRST_SMALL_NUMBER) {
        *value = cltape_number(first - FIRST_SMALL_NUMBER);
        return true;
    }
    *value = (struct cltape_value){.type = first};
    if (first > CLTAPE_VALUE_OPAQUE && !cltape_varint_get(input, &value->number))
        return false;
    if (first < CLTAPE_VALUE_BYTES)
        return true;
    if (first == CLTAPE_VALUE_DATA)
        return decode_chunks(input, arena, value);

    /* Every byte or item takes at least a byte, which bounds what a false count can allocate. */
    uint64_t count = value->number;
    if (count > cltape_cursor_left(input))
        return false;
    if (first == CLTAPE_VALUE_BYTES) {
        *value = cltape_bytes(cltape_arena_copy(arena, input->at, count), count);
        input->at += count;
        return value->bytes != NULL;
    }
    *value = cltape_list_of(cltape_arena_alloc(arena, count, sizeof *value), count);
    if (!value->items || depth == DEEPEST_LIST)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!decode(input, arena, depth + 1, &value->items[i]))
            return false;
    return true;
}

bool cltape_value_decode(struct cltape_cursor *input, struct cltape_arena *arena,
                         struct cltape_value *value)
{
    return decode(input, arena, 0, value);
}
