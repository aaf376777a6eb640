#include "format/call/value.h"

#include <string.h>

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

uint64_t cltape_value_weight(const struct cltape_value *value, bool is_unpacked)
{
    if (value->type == CLTAPE_VALUE_DATA)
        return value->count * sizeof *value->chunks + (is_unpacked ? value->number : 0);
    uint64_t weight = value->type == CLTAPE_VALUE_BYTES ? value->count : 0;
    for (size_t i = 0; i < cltape_value_length(value); i++)
        weight += CLTAPE_VALUE_WEIGHT + cltape_value_weight(&value->items[i], is_unpacked);
    return weight;
}

static void end_at(struct cltape_buffer *output, const uint8_t *end)
{
    output->size = (size_t)(end - output->data);
}

static void encode_data(struct cltape_buffer *output, const struct cltape_value *data)
{
    uint8_t *at = cltape_buffer_reserve(output, (data->count + 1) * CLTAPE_LONGEST_HEAD);
    if (!at)
        return;
    at = cltape_value_put_head(at, CLTAPE_VALUE_DATA, data->number);
    uint64_t expected = 0;
    for (size_t i = 0; i < data->count; i++) {
        at = cltape_varint_put(at, cltape_zigzag(data->chunks[i] - expected));
        expected = data->chunks[i] + 1;
    }
    end_at(output, at);
}

/* Every call passes through here twice, so plain items are written without a check for room. */
static void encode_list(const struct cltape_encoder *encoder, const struct cltape_value *list)
{
    struct cltape_buffer *output = encoder->output;
    const struct cltape_value *item = list->items;
    uint8_t *at = cltape_buffer_reserve(output, (list->count + 1) * CLTAPE_LONGEST_HEAD);
    if (!at)
        return;
    at = cltape_value_put_head(at, CLTAPE_VALUE_LIST, list->count);
    for (size_t left = list->count; left; left--, item++) {
        if (item->type < CLTAPE_VALUE_BYTES) {
            at = cltape_value_put_head(at, item->type, item->number);
            continue;
        }
        end_at(output, at);
        cltape_value_encode(encoder, item);
        at = cltape_buffer_reserve(output, left * CLTAPE_LONGEST_HEAD);
        if (!at)
            return;
    }
    end_at(output, at);
}

void cltape_value_encode(const struct cltape_encoder *encoder, const struct cltape_value *value)
{
    struct cltape_buffer *output = encoder->output;
    size_t size = value->type == CLTAPE_VALUE_BYTES ? value->count : 0;
    if (value->type == CLTAPE_VALUE_LIST) {
        encode_list(encoder, value);
    } else if (value->type == CLTAPE_VALUE_DATA) {
        encode_data(output, value);
    } else if (size > CLTAPE_LONGEST_INLINE_BYTES && encoder->chunker) {
        struct cltape_value data = encoder->chunker(encoder->context, value->bytes, size);
        encode_data(output, &data);
    } else if (cltape_buffer_reserve(output, CLTAPE_LONGEST_HEAD)) {
        uint64_t number = value->type == CLTAPE_VALUE_BYTES ? size : value->number;
        end_at(output, cltape_value_put_head(output->data + output->size, value->type, number));
        cltape_buffer_append(output, value->bytes, size);
    }
}

/* Every byte, item or chunk takes at least a byte of the input. */
static bool has_room(struct cltape_decoder *decoder, uint64_t count, size_t weight)
{
    return count <= cltape_cursor_left(&decoder->input) &&
           (decoder->weight += count * weight) <= CLTAPE_LARGEST_RECORD;
}

static bool decode_chunks(struct cltape_decoder *decoder, struct cltape_value *data)
{
    struct cltape_cursor *input = &decoder->input;
    uint64_t count = cltape_chunk_count(data->number);
    if (!has_room(decoder, count, sizeof *data->chunks))
        return false;
    uint64_t *chunks = cltape_arena_alloc(decoder->arena, count, sizeof *chunks);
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

static bool decode_compound(struct cltape_decoder *decoder, unsigned depth,
                            struct cltape_value *value);

/* The cursor is kept in a local variable, which the stores to the items cannot alias. */
static bool decode_items(struct cltape_decoder *decoder, unsigned depth, struct cltape_value *item,
                         size_t count)
{
    struct cltape_cursor input = decoder->input;
    for (; count; count--, item++) {
        if (input.at == input.end)
            return false;
        uint8_t first = *input.at++;
        bool is_small = first >= CLTAPE_FIRST_SMALL_NUMBER;
        uint64_t number = is_small ? first - CLTAPE_FIRST_SMALL_NUMBER : 0;
        if (!is_small && first > CLTAPE_VALUE_OPAQUE && !cltape_varint_get(&input, &number))
            return false;
        *item =
            (struct cltape_value){.type = is_small ? CLTAPE_VALUE_NUMBER : first, .number = number};
        if (is_small || first < CLTAPE_VALUE_BYTES)
            continue;
        decoder->input = input;
        if (!decode_compound(decoder, depth, item))
            return false;
        input.at = decoder->input.at;
    }
    decoder->input = input;
    return true;
}

/* Decodes the rest of a BYTES, LIST or DATA value whose type and leading number are already set. */
static bool decode_compound(struct cltape_decoder *decoder, unsigned depth,
                            struct cltape_value *value)
{
    if (value->type == CLTAPE_VALUE_DATA) {
        decoder->has_data = true;
        return decode_chunks(decoder, value);
    }
    value->count = value->number;
    value->number = 0;
    if (!has_room(decoder, value->count,
                  value->type == CLTAPE_VALUE_BYTES ? 1 : CLTAPE_VALUE_WEIGHT))
        return false;
    if (value->type == CLTAPE_VALUE_BYTES) {
        value->text = cltape_arena_copy(decoder->arena, decoder->input.at, value->count);
        decoder->input.at += value->count;
        return value->text != NULL;
    }
    value->items = cltape_arena_alloc(decoder->arena, value->count, sizeof *value);
    decoder->is_too_deep = depth >= CLTAPE_DEEPEST_LIST;
    return value->items && !decoder->is_too_deep &&
           decode_items(decoder, depth + 1, value->items, value->count);
}

bool cltape_decoder_next(struct cltape_decoder *decoder, struct cltape_value *value)
{
    return decode_items(decoder, 0, value, 1);
}

bool cltape_value_decode(struct cltape_cursor *input, struct cltape_arena *arena,
                         struct cltape_value *value)
{
    struct cltape_decoder decoder = {.input = *input, .arena = arena};
    bool is_decoded = cltape_decoder_next(&decoder, value);
    *input = decoder.input;
    return is_decoded;
}

uint64_t cltape_encoded_data_size(struct cltape_cursor *input)
{
    uint64_t size = 0, number = 0, chunk;
    for (uint64_t values = 1; values && input->at != input->end; values--) {
        uint8_t first = *input->at++;
        if (first <= CLTAPE_VALUE_OPAQUE || first >= CLTAPE_FIRST_SMALL_NUMBER)
            continue;
        bool has_number = cltape_varint_get(input, &number);
        uint64_t parts = first == CLTAPE_VALUE_DATA    ? cltape_chunk_count(number)
                         : first >= CLTAPE_VALUE_BYTES ? number
                                                       : 0;
        if (!has_number || parts > cltape_cursor_left(input)) {
            input->at = input->end;
        } else if (first == CLTAPE_VALUE_BYTES) {
            input->at += parts;
        } else if (first == CLTAPE_VALUE_LIST) {
            values += parts;
        } else if (first == CLTAPE_VALUE_DATA) {
            size += number;
            while (parts-- && cltape_varint_get(input, &chunk))
                continue;
        }
    }
    return size;
}
