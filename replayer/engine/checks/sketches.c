#include "replayer/engine/checks/sketches.h"

#include "common/sorting.h"
#include "replayer/compare/errors.h"
#include "replayer/engine/checks/hashes.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A sum is to show a large error in a few numbers. An error that is small and everywhere is left to
 * the samples, which are judged one by one. So a sum may be off by these shares of its magnitude,
 * and by many times the mean error of the samples. More must be measured. */
static const double rounded_share = 0x1p-14, unrounded_share = 0x1p-22, sample_errors = 16;

/* In a tile of integers, so many may be off by one, at the greatest weight. */
static const double steps_per_integer = 1.0 / 256, least_steps = 2;

static const enum cltape_element summand_elements[CLTAPE_SUMMAND_COUNT] = {
    [CLTAPE_SUMMAND_UCHAR] = CLTAPE_UCHAR,   [CLTAPE_SUMMAND_CHAR] = CLTAPE_CHAR,
    [CLTAPE_SUMMAND_USHORT] = CLTAPE_USHORT, [CLTAPE_SUMMAND_SHORT] = CLTAPE_SHORT,
    [CLTAPE_SUMMAND_INT] = CLTAPE_INT,       [CLTAPE_SUMMAND_HALF] = CLTAPE_HALF,
    [CLTAPE_SUMMAND_FLOAT] = CLTAPE_FLOAT,   [CLTAPE_SUMMAND_DOUBLE] = CLTAPE_DOUBLE,
};

void cltape_sketch_take(struct cltape_spans object, const struct cltape_sketch *sketch,
                        const uint8_t *similar, uint8_t *bytes)
{
    const uint8_t *start = cltape_pointer(object.window.actual.start);
    if (object.engine->addresses.escaped)
        for (struct cltape_piece piece = {0}; cltape_spans_next(&object, &piece);)
            cltape_spans_restore_pointers(&object, &piece, piece.actual);
    cltape_sketch_make(sketch, start, similar, bytes);
}

/* Returns the writer of all of these bytes, or NULL if they have none or several. */
static const struct cltape_writer *sole_writer(const struct cltape_place *place, uint64_t offset,
                                               uint64_t size)
{
    uint64_t run = size;
    const struct cltape_writer *writer = cltape_place_writer(place, offset, &run);
    for (uint64_t done = run; done < size; done += run) {
        run = size - done;
        if (cltape_place_writer(place, offset + done, &run) != writer)
            return NULL;
    }
    return writer;
}

/* The elements must have the summand's width and sign, or rounding would not leave the sum close.
 */
static bool is_summed_as_written(const struct cltape_sketch *sketch,
                                 const struct cltape_writer *writer)
{
    const struct cltape_element_type *summed = &cltape_elements[summand_elements[sketch->summand]];
    for (const char *element = writer->shape; *element; element++) {
        const struct cltape_element_type *type = &cltape_elements[(size_t)*element];
        if (!type->type_class || type->packing[0] || type->width != summed->width ||
            (type->type_class == CLTAPE_REAL) != (summed->type_class == CLTAPE_REAL) ||
            (type->is_signed != summed->is_signed && type->width < sizeof(int32_t)))
            return false;
    }
    return writer->phase % summed->width == 0;
}

/* Two drivers may have other bits for a NaN and for the sign of a zero, and may flush subnormals.
 */
static bool has_only_normal_numbers(struct cltape_sketched sketched, uint64_t tile)
{
    enum cltape_element element = summand_elements[sketched.sketch->summand];
    double least = element == CLTAPE_HALF    ? CL_HALF_MIN
                   : element == CLTAPE_FLOAT ? FLT_MIN
                                             : DBL_MIN;
    const uint8_t *bytes = sketched.object + tile * sketched.sketch->tile_size;
    uint64_t size = cltape_sketch_tile_size(sketched.sketch, tile),
             width = cltape_elements[element].width;
    for (uint64_t at = 0; at + width <= size; at += width)
        if (!isgreaterequal(fabs(cltape_element_value(element, bytes + at)), least))
            return false;
    return true;
}

static bool is_exact(const struct cltape_engine *engine, const struct cltape_writer *writer,
                     struct cltape_sketched sketched, uint64_t tile)
{
    const unsigned reals = 1U << CLTAPE_HALF | 1U << CLTAPE_FLOAT | 1U << CLTAPE_DOUBLE;
    const struct cltape_tolerance *tolerance = &engine->options->tolerance;
    if (cltape_hashes_doubt(engine, writer) ||
        (tolerance->is_given && writer != CLTAPE_HOST_WRITER))
        return false;
    uint64_t at = cltape_sketch_hash_at(sketched.sketch, tile);
    return !engine->is_other_device || tolerance->is_exact || writer == CLTAPE_HOST_WRITER ||
           !(cltape_shape_elements(writer->shape) & reals) ||
           memcmp(sketched.actual + at, sketched.recorded + at, sizeof(uint32_t)) == 0 ||
           (is_summed_as_written(sketched.sketch, writer) &&
            has_only_normal_numbers(sketched, tile));
}

static void set_writer(struct cltape_storage *storage, uint64_t at,
                       const struct cltape_writer *tiles, enum cltape_element element)
{
    const struct cltape_writer *writer =
        cltape_writer_with_freedoms(cltape_writer_get(tiles->kernel, cltape_shape_of(element), 0),
                                    tiles->freedoms, tiles->cause);
    cltape_extents_set(&storage->writers, at, at + cltape_elements[element].width, writer);
}

struct cltape_spans cltape_sketch_walk(struct cltape_engine *engine, struct cltape_memory_ref ref,
                                       struct cltape_sketched sketched,
                                       struct cltape_storage *storage)
{
    const struct cltape_sketch *sketch = sketched.sketch;
    struct cltape_place object = cltape_memory_ref_place(ref);
    for (uint64_t tile = 0; tile < cltape_sketch_tiles(sketch); tile++) {
        uint64_t start = tile * sketch->tile_size, at = tile * CLTAPE_SAMPLE_SIZE, run = 1;
        const struct cltape_writer *writer = sole_writer(&object, start, CLTAPE_SAMPLE_SIZE);
        cltape_extents_set(
            &storage->writers, at, at + CLTAPE_SAMPLE_SIZE,
            cltape_writer_moved(writer, cltape_place_locate(&object, start, &run), at));
        writer = sole_writer(&object, start, cltape_sketch_tile_size(sketch, tile));
        if (writer && is_exact(engine, writer, sketched, tile))
            set_writer(storage, cltape_sketch_hash_at(sketch, tile), writer, CLTAPE_UINT);
        else if (writer && is_summed_as_written(sketch, writer))
            set_writer(storage, cltape_sketch_sum_at(sketch, tile), writer, CLTAPE_FLOAT);
    }
    struct cltape_layout layout = cltape_layout_linear(0, cltape_sketch_size(sketch));
    return (struct cltape_spans){
        engine,
        .window = {layout, cltape_layout_linear((uintptr_t)sketched.actual, layout.row_size),
                   layout, cltape_memory_ref_id(ref), .is_read_only = true},
        .place = {storage, .layout = layout},
    };
}

/* Returns the samples' errors as a share of their magnitude. */
static double mean_sample_error(const struct cltape_sketch *sketch, const uint8_t *expected,
                                const uint8_t *actual)
{
    enum cltape_element element = summand_elements[sketch->summand];
    double errors = 0, magnitude = 0;
    for (uint64_t at = 0; at < cltape_sketch_sum_at(sketch, 0);
         at += cltape_elements[element].width) {
        double first = cltape_element_value(element, expected + at),
               second = cltape_element_value(element, actual + at);
        if (!isfinite(first) || !isfinite(second))
            continue;
        errors += fabs(first - second);
        magnitude += fmax(fabs(first), fabs(second));
    }
    return errors > 0 ? errors / magnitude : 0;
}

/* In a flat part of a picture, all that a kernel computes may be rounding. So no tile counts as
 * smaller than the median one. Free the result. */
static double *measure_tiles(const struct cltape_sketch *sketch, const uint8_t *object)
{
    uint64_t count = cltape_sketch_tiles(sketch);
    double *magnitudes = g_new(double, count);
    for (uint64_t tile = 0; tile < count; tile++)
        magnitudes[tile] = cltape_sketch_magnitude(sketch, object, tile);
    g_autofree double *sorted = g_memdup2(magnitudes, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, cltape_compare_doubles);
    for (uint64_t tile = 0; tile < count; tile++)
        magnitudes[tile] = fmax(magnitudes[tile], sorted[count / 2]);
    return magnitudes;
}

/* A weight is below 2, so twice what the given tolerance allows each number covers the sum. */
static double allowance(const struct cltape_engine *engine, const struct cltape_sketch *sketch,
                        uint64_t tile, bool is_rounded, double share, double magnitude)
{
    const struct cltape_tolerance *given = &engine->options->tolerance;
    const struct cltape_element_type *type = &cltape_elements[summand_elements[sketch->summand]];
    double count = (double)cltape_sketch_tile_size(sketch, tile) / (double)type->width;
    double each = type->type_class == CLTAPE_REAL ? given->absolute : (double)given->integer_steps;
    double allowed =
        (share + given->relative + (is_rounded ? rounded_share : unrounded_share)) * magnitude +
        2 * count * each;
    bool may_tip = is_rounded && type->type_class != CLTAPE_REAL;
    return allowed + (may_tip ? least_steps + count * steps_per_integer : 0);
}

void cltape_sketch_excuse(const struct cltape_spans *walk, const struct cltape_sketch *sketch,
                          const uint8_t *object, uint8_t *expected)
{
    const uint8_t *actual =
        walk->substitute ? walk->substitute : cltape_pointer(walk->window.actual.start);
    double share = sample_errors * mean_sample_error(sketch, expected, actual);
    g_autofree double *magnitudes = NULL;
    for (uint64_t tile = 0; tile < cltape_sketch_tiles(sketch); tile++) {
        uint64_t at = cltape_sketch_sum_at(sketch, tile), run = sizeof(float);
        const struct cltape_writer *writer = cltape_place_writer(&walk->place, at, &run);
        if (!writer || memcmp(expected + at, actual + at, sizeof(float)) == 0)
            continue;
        magnitudes = magnitudes ? magnitudes : measure_tiles(sketch, object);
        bool is_rounded = writer->freedoms || walk->engine->options->tolerance.is_given;
        if (cltape_element_distance(CLTAPE_FLOAT, expected + at, actual + at) <=
            allowance(walk->engine, sketch, tile, is_rounded, share, magnitudes[tile]))
            memcpy(expected + at, actual + at, sizeof(float));
    }
}

static uint64_t offset_of_sample(const struct cltape_sketch *sketch, uint64_t at)
{
    return at / CLTAPE_SAMPLE_SIZE * sketch->tile_size + at % CLTAPE_SAMPLE_SIZE;
}

static void locate_samples(const struct cltape_sketch *sketch, struct cltape_difference *difference)
{
    struct cltape_element_stats *stats = &difference->stats;
    uint64_t end = cltape_sketch_sum_at(sketch, 0), listed = 0;
    struct cltape_sample worst = stats->worst.offset < end ? stats->worst : stats->first[0];
    for (; listed < MIN(stats->wrong, CLTAPE_MOST_SAMPLES) && stats->first[listed].offset < end;
         listed++)
        stats->first[listed].offset = offset_of_sample(sketch, stats->first[listed].offset);
    stats->wrong = listed < CLTAPE_MOST_SAMPLES ? listed : stats->wrong;
    stats->worst = worst;
    stats->worst.offset = offset_of_sample(sketch, worst.offset);
    stats->worst_error = cltape_sample_error(&worst);
    difference->offset = offset_of_sample(sketch, difference->offset);
    g_snprintf(difference->message, sizeof difference->message,
               "%s differs at offset %" PRIu64 ", among its samples: expected 0x%02x, got 0x%02x",
               cltape_object_label(difference->object).text, difference->offset,
               difference->expected_byte, difference->actual_byte);
}

static void locate_tile(const struct cltape_sketch *sketch, struct cltape_difference *difference)
{
    const struct cltape_sample *first = &difference->stats.first[0];
    uint64_t index = (difference->offset - cltape_sketch_sum_at(sketch, 0)) / sizeof(float);
    uint64_t tile = index % cltape_sketch_tiles(sketch);
    g_autofree char *how =
        index == tile ? g_strdup_printf("their weighted sum: expected %s, got %s",
                                        cltape_element_label(CLTAPE_FLOAT, first->expected).text,
                                        cltape_element_label(CLTAPE_FLOAT, first->actual).text)
                      : g_strdup("their hash");
    difference->offset = tile * sketch->tile_size;
    g_snprintf(difference->message, sizeof difference->message,
               "%s differs in %" PRIu64 " of its %" PRIu64 " tiles; the %" PRIu64
               " bytes from offset %" PRIu64 " on differ in %s",
               cltape_object_label(difference->object).text, difference->stats.wrong,
               cltape_sketch_tiles(sketch), cltape_sketch_tile_size(sketch, tile),
               difference->offset, how);
    difference->stats = (struct cltape_element_stats){0};
    difference->expected_byte = difference->actual_byte = 0;
}

void cltape_sketch_locate(const struct cltape_sketch *sketch, struct cltape_difference *difference)
{
    (difference->offset < cltape_sketch_sum_at(sketch, 0) ? locate_samples
                                                          : locate_tile)(sketch, difference);
}
