#include "replayer/compare/piece.h"

#include <glib.h>

static size_t width_at(const char *shape, size_t member)
{
    return cltape_elements[(size_t)shape[member]].width;
}

static void find_first_field(const struct cltape_piece *piece, struct cltape_field *field)
{
    const struct cltape_writer *writer = piece->writer;
    field->skipped =
        (piece->position % writer->stride + writer->stride - writer->phase) % writer->stride;
    while (field->skipped >= width_at(writer->shape, field->member))
        field->skipped -= width_at(writer->shape, field->member++);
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
    if (field->skipped == width_at(shape, field->member)) {
        field->member = shape[field->member + 1] ? field->member + 1 : 0;
        field->skipped = 0;
    }
    bool is_whole = !field->skipped && field->index + width_at(shape, field->member) <= piece->size;
    field->element = is_whole ? (enum cltape_element)shape[field->member] : CLTAPE_UNTYPED;
    return field->index < piece->size;
}

size_t cltape_piece_skip_equal(const struct cltape_piece *piece, struct cltape_field *field)
{
    const size_t word = sizeof(uint64_t), stride = piece->writer->stride;
    if (field->member || field->element != (enum cltape_element) * piece->writer->shape ||
        field->skipped)
        return 0;
    size_t at = field->index, last = piece->size - cltape_elements[field->element].width;
    while (at + word <= last &&
           cltape_load(piece->expected + at, word) == cltape_load(piece->actual + at, word))
        at += word;
    size_t shapes = at > field->index ? (at - field->index) / stride : 0;
    field->index += shapes * stride;
    return shapes;
}

static struct cltape_words aligned_words(const struct cltape_piece *piece, uint64_t start)
{
    size_t index = MIN(-start % sizeof(uint64_t), piece->size);
    return (struct cltape_words){index, (piece->size - index) / sizeof(uint64_t)};
}

size_t cltape_piece_pointer_words(const struct cltape_piece *piece, struct cltape_words words[2])
{
    words[0] = aligned_words(piece, piece->address);
    words[1] = aligned_words(piece, piece->offset);
    return words[0].index == words[1].index ? 1 : 2;
}

static bool may_hold_integers(const struct cltape_writer *writer)
{
    return writer->other_types & ((2U << CLTAPE_ULONG) - (1U << CLTAPE_CHAR));
}

bool cltape_piece_may_hold(const struct cltape_piece *piece, enum cltape_element element)
{
    const struct cltape_writer *writer = piece->writer;
    if (*writer->shape == CLTAPE_UNTYPED)
        return writer != CLTAPE_HOST_WRITER;
    if (cltape_elements[element].type_class == CLTAPE_INTEGER)
        return may_hold_integers(writer);
    return writer->other_types >> element & 1;
}

struct cltape_piece cltape_piece_as(const struct cltape_piece *piece, enum cltape_element element)
{
    struct cltape_piece other = *piece;
    const struct cltape_writer *writer = piece->writer;
    other.writer =
        cltape_writer_with_freedoms(cltape_writer_get(writer->kernel, cltape_shape_of(element), 0),
                                    writer->freedoms, writer->cause);
    other.position = piece->offset;
    return other;
}

/* Small positive integers look like subnormal numbers, and small negative ones like NaNs with a
 * sign and a payload, which arithmetic does not give. */
static bool is_small_integer(enum cltape_element real, const uint8_t *bytes)
{
    static const int payload_bits[CLTAPE_ELEMENT_COUNT] = {
        [CLTAPE_HALF] = 9, [CLTAPE_FLOAT] = 22, [CLTAPE_DOUBLE] = 51};
    int64_t number = (int64_t)cltape_element_bits(real, bytes);
    int64_t limit = INT64_C(1) << payload_bits[real];
    return number && number > -limit && number < 2 * limit;
}

bool cltape_piece_may_hide_integer(const struct cltape_piece *piece,
                                   const struct cltape_field *field)
{
    return cltape_elements[field->element].type_class == CLTAPE_REAL &&
           may_hold_integers(piece->writer) &&
           (is_small_integer(field->element, piece->expected + field->index) ||
            is_small_integer(field->element, piece->actual + field->index));
}

const struct cltape_writer cltape_host_writer = {
    .kernel = "", .shape = (const char[]){CLTAPE_UNTYPED, '\0'}, .stride = 1};

static guint hash_writer(const void *data)
{
    const struct cltape_writer *writer = data;
    return (g_direct_hash(writer->kernel) * 31 + g_direct_hash(writer->shape)) * 31 +
           (guint)writer->phase;
}

static gboolean is_same_writer(const void *first, const void *second)
{
    const struct cltape_writer *a = first, *b = second;
    return a->kernel == b->kernel && a->shape == b->shape && a->phase == b->phase &&
           a->other_types == b->other_types && a->freedoms == b->freedoms && a->cause == b->cause;
}

static const struct cltape_writer *intern(struct cltape_writer wanted)
{
    static GHashTable *writers;
    if (!writers)
        writers = g_hash_table_new(hash_writer, is_same_writer);
    struct cltape_writer *writer = g_hash_table_lookup(writers, &wanted);
    if (!writer)
        g_hash_table_add(writers, writer = g_memdup2(&wanted, sizeof wanted));
    return writer;
}

const struct cltape_writer *cltape_writer_get(const char *kernel, const char *shape, uint64_t start)
{
    uint64_t stride = MAX(cltape_shape_size(shape), 1);
    return intern((struct cltape_writer){kernel, shape, stride, .phase = start % stride});
}

const struct cltape_writer *cltape_writer_with_other_types(const struct cltape_writer *writer,
                                                           unsigned other_types)
{
    struct cltape_writer wanted = *writer;
    wanted.other_types |= other_types;
    return wanted.other_types == writer->other_types ? writer : intern(wanted);
}

const struct cltape_writer *cltape_writer_moved(const struct cltape_writer *writer, uint64_t from,
                                                uint64_t to)
{
    uint64_t stride = writer ? writer->stride : 1;
    if (from % stride == to % stride)
        return writer;
    struct cltape_writer wanted = *writer;
    wanted.phase = (writer->phase + to % stride + stride - from % stride) % stride;
    return intern(wanted);
}

const struct cltape_writer *cltape_writer_with_freedoms(const struct cltape_writer *writer,
                                                        unsigned freedoms, const char *cause)
{
    struct cltape_writer wanted = *writer;
    wanted.freedoms |= freedoms;
    wanted.cause = writer->cause ? writer->cause : cause;
    return is_same_writer(&wanted, writer) ? writer : intern(wanted);
}

const struct cltape_writer *cltape_writer_restored(const struct cltape_writer *writer)
{
    struct cltape_writer wanted = *writer;
    wanted.freedoms = 0;
    wanted.cause = NULL;
    return intern(wanted);
}

void cltape_piece_coarsen(const struct cltape_piece *piece, uint8_t *bytes, size_t dropped)
{
    if (!piece->writer || !(piece->writer->freedoms & CLTAPE_FREE_ORDER))
        return;
    for (struct cltape_field field = {0}; cltape_piece_next_field(piece, &field);) {
        if (field.element == CLTAPE_FLOAT)
            memset(bytes + field.index, 0, dropped);
        else if (field.element == CLTAPE_DOUBLE)
            memset(bytes + field.index, 0, dropped + sizeof(double) - sizeof(float) - 1);
    }
}
