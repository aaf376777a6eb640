#include "replayer/engine/checks/spans.h"

/* Returns where a packed offset lies in a layout, and shortens `*size` to what is contiguous. */
static uint64_t locate(const struct cltape_layout *layout, uint64_t packed, uint64_t *size)
{
    uint64_t run, position = cltape_layout_locate(layout, packed, &run);
    *size = MIN(*size, run);
    return position;
}

static void find_writer(const struct cltape_spans *spans, struct cltape_piece *piece,
                        uint64_t *size)
{
    const struct cltape_writer *writer = piece->writer =
        cltape_place_writer(&spans->place, spans->packed, size);
    enum cltape_element untyped = spans->engine->options->tolerance.untyped;
    piece->position = cltape_place_locate(&spans->place, spans->packed, size);
    if (untyped && writer && cltape_piece_may_hold(piece, untyped))
        *piece = cltape_piece_as(piece, untyped);
}

/* Pieces end at multiples of their greatest size, so that none ends within an aligned element. */
bool cltape_spans_next(struct cltape_spans *spans, struct cltape_piece *piece)
{
    const struct cltape_value *list = CLTAPE_FIELD(spans->record, CONTENT_SPANS);
    spans->packed += piece->size;
    spans->data_offset += piece->size;
    while (spans->packed >= spans->span_end) {
        if (spans->next_span == cltape_value_length(list))
            return false;
        spans->packed = list->items[spans->next_span++].number;
        spans->span_end = spans->packed + list->items[spans->next_span++].number;
    }

    uint64_t size = spans->span_end - spans->packed;
    piece->address = locate(&spans->window.recorded, spans->packed, &size);
    spans->in_memory = cltape_pointer(locate(&spans->window.actual, spans->packed, &size));
    piece->actual = spans->substitute ? spans->substitute + spans->data_offset : spans->in_memory;
    piece->offset = locate(&spans->window.in_object, spans->packed, &size);
    size = MIN(size, CLTAPE_PIECE_SIZE - piece->offset % CLTAPE_PIECE_SIZE);
    if (spans->record->type == CLTAPE_RECORD_OUTPUT)
        find_writer(spans, piece, &size);
    piece->object = spans->window.object;
    piece->data_offset = spans->data_offset;
    piece->size = size;
    return true;
}

bool cltape_spans_load(const struct cltape_spans *spans, uint8_t *to, size_t size)
{
    if (spans->reference) {
        memcpy(to, spans->reference + spans->data_offset, size);
        return true;
    }
    return cltape_reader_copy(spans->engine->reader, CLTAPE_FIELD(spans->record, CONTENT_DATA),
                              spans->data_offset, to, size, spans->engine->trouble);
}

bool cltape_spans_load_unwritten(const struct cltape_spans *spans, uint8_t *to, size_t size)
{
    const struct cltape_value *mask = CLTAPE_FIELD(spans->record, OUTPUT_UNWRITTEN);
    return mask->type != CLTAPE_VALUE_NULL &&
           cltape_reader_copy(spans->engine->reader, mask, spans->data_offset, to, size,
                              spans->engine->trouble);
}

void cltape_spans_relocate(const struct cltape_spans *spans, const struct cltape_piece *piece,
                           uint8_t *bytes)
{
    struct cltape_words words[2];
    for (size_t i = 0, rows = cltape_piece_pointer_words(piece, words); i < rows; i++)
        cltape_addresses_relocate(&spans->engine->addresses, bytes + words[i].index,
                                  words[i].count);
}

/* Pointers are relocated before they are in place, where a command may be looking. */
void cltape_spans_put(const struct cltape_spans *spans, const struct cltape_piece *piece,
                      uint8_t *bytes)
{
    cltape_spans_relocate(spans, piece, bytes);
    memcpy(spans->in_memory, bytes, piece->size);
}

void cltape_spans_note_host_wrote(const struct cltape_spans *spans,
                                  const struct cltape_piece *piece)
{
    struct cltape_layout stored = cltape_layout_linear(piece->address, piece->size);
    struct cltape_place place = cltape_addresses_place(&spans->engine->addresses, &stored);
    cltape_place_write(&place, CLTAPE_HOST_WRITER, 0);
}

bool cltape_spans_put_all(struct cltape_spans spans, bool only_unwritten)
{
    uint8_t bytes[CLTAPE_PIECE_SIZE];
    for (struct cltape_piece piece = {0}; cltape_spans_next(&spans, &piece);) {
        if (only_unwritten && piece.writer)
            continue;
        if (!cltape_spans_load(&spans, bytes, piece.size))
            return false;
        cltape_spans_put(&spans, &piece, bytes);
        if (only_unwritten)
            cltape_spans_note_host_wrote(&spans, &piece);
    }
    return true;
}

void cltape_spans_restore_pointers(const struct cltape_spans *spans,
                                   const struct cltape_piece *piece, uint8_t *bytes)
{
    struct cltape_words words[2];
    if (spans->substitute)
        return;
    for (size_t i = 0, rows = cltape_piece_pointer_words(piece, words); i < rows; i++)
        cltape_addresses_restore(&spans->engine->addresses, bytes + words[i].index, words[i].count);
}

GBytes *cltape_spans_gather(struct cltape_spans spans)
{
    uint64_t size = spans.span_end ? spans.span_end : cltape_content_size(spans.record);
    g_autofree uint8_t *bytes = g_try_malloc0(size + 1);
    bool has_data = CLTAPE_FIELD(spans.record, CONTENT_DATA)->type != CLTAPE_VALUE_NULL &&
                    !cltape_spans_have_flag(&spans, CLTAPE_CONTENT_HASHED);
    if (!bytes) {
        cltape_engine_refuse(spans.engine, "there is no memory left for a copy of its result");
        return NULL;
    }
    for (struct cltape_piece piece = {0}; cltape_spans_next(&spans, &piece);) {
        if (piece.writer)
            cltape_spans_restore_pointers(
                &spans, &piece, memcpy(bytes + spans.data_offset, piece.actual, piece.size));
        else if (has_data && !cltape_spans_load(&spans, bytes + spans.data_offset, piece.size))
            return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

static struct cltape_spans over_all(struct cltape_engine *engine, struct cltape_window window,
                                    struct cltape_place place)
{
    static struct cltape_value no_fields[CLTAPE_CONTENT_DATA];
    static struct cltape_record empty = {.type = CLTAPE_RECORD_OUTPUT};
    empty.fields = cltape_list_of(no_fields, G_N_ELEMENTS(no_fields));
    return (struct cltape_spans){engine, &empty, window, place,
                                 .span_end = cltape_layout_size(&window.actual)};
}

struct cltape_spans cltape_spans_of_object(struct cltape_engine *engine,
                                           struct cltape_memory_ref ref, uint8_t *bytes)
{
    struct cltape_place place = cltape_memory_ref_place(ref);
    struct cltape_window window = {place.layout,
                                   cltape_layout_linear((uintptr_t)bytes, place.layout.row_size),
                                   place.layout, cltape_memory_ref_id(ref), .is_read_only = true};
    return over_all(engine, window, place);
}

struct cltape_spans cltape_spans_of_window(struct cltape_engine *engine,
                                           struct cltape_window window)
{
    return over_all(engine, window, cltape_addresses_place(&engine->addresses, &window.recorded));
}

GBytes *cltape_spans_read_object(struct cltape_engine *engine, struct cltape_memory_ref ref)
{
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    return bytes && cltape_memory_ref_read(engine, ref, bytes)
               ? cltape_spans_gather(cltape_spans_of_object(engine, ref, bytes))
               : NULL;
}
