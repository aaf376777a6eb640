#include "replayer/checks/piece.h"

static size_t width_at(const char *shape, size_t rank)
{
    return cltape_elements[(size_t)shape[rank]].width;
}

static void find_first_field(const struct cltape_piece *piece, struct cltape_field *field)
{
    const struct cltape_writer *writer = piece->writer;
    field->skipped =
        (piece->position % writer->stride + writer->stride - writer->phase) % writer->stride;
    while (field->skipped >= width_at(writer->shape, field->rank))
        field->skipped -= width_at(writer->shape, field->rank++);
}

bool cltape_piece_next_field(const struct cltape_piece *piece, struct cltape_field *field)
{
    const char *shape = piece->writer->shape;
    if (field->element) {
        field->index += cltape_elements[field->element].width;
        field->skipped += cltape_elements[field->element].width;
    } else {
        find_first_field(piece, field);
    }
    if (field->skipped == width_at(shape, field->rank)) {
        field->rank = shape[field->rank + 1] ? field->rank + 1 : 0;
        field->skipped = 0;
    }
    bool is_whole = !field->skipped && field->index + width_at(shape, field->rank) <= piece->size;
    field->element = is_whole ? (enum cltape_element)shape[field->rank] : CLTAPE_UNTYPED;
    return field->index < piece->size;
}

size_t cltape_piece_first_pointer(const struct cltape_piece *piece, int alignment)
{
    return -(alignment ? piece->offset : piece->address) % sizeof(uint64_t);
}

int cltape_piece_alignments(const struct cltape_piece *piece)
{
    return cltape_piece_first_pointer(piece, 0) == cltape_piece_first_pointer(piece, 1) ? 1 : 2;
}
