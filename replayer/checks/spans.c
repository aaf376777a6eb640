#include "replayer/checks/spans.h"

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
        if (spans->next_span == list->count)
            return false;
        spans->packed = list->items[spans->next_span++].number;
        spans->span_end = spans->packed + list->items[spans->next_span++].number;
    }

    uint64_t size = spans->span_end - spans->packed;
    piece->address = locate(&spans->window.recorded, spans->packed, &size);
    piece->actual = cltape_pointer(locate(&spans->window.actual, spans->packed, &size));
    piece->offset = locate(&spans->window.in_object, spans->packed, &size);
    size = MIN(size, CLTAPE_PIECE_SIZE - piece->offset % CLTAPE_PIECE_SIZE);
    if (spans->record->type == CLTAPE_RECORD_OUTPUT)
        find_writer(spans, piece, &size);
    piece->object = spans->window.object;
    piece->size = size;
    return true;
}

bool cltape_spans_load(const struct cltape_spans *spans, uint8_t *to, size_t size)
{
    return cltape_reader_copy(spans->engine->setup->reader,
                              CLTAPE_FIELD(spans->record, CONTENT_DATA), spans->data_offset, to,
                              size, spans->engine->trouble);
}
