#include "replayer/checks/comparison.h"

#include "replayer/checks/trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Coarser than any function's rounding, including the native_ ones of the drivers measured. */
static const double rounding = 1e-3;

/* Gives pointers to allocations the values that they had when recorded. */
static void restore_pointers(const struct cltape_addresses *addresses, struct cltape_piece *piece)
{
    const size_t width = sizeof(uint64_t);
    if (!addresses->allocations.root && !addresses->freed.root)
        return;
    for (size_t at = cltape_piece_first_word(piece, width); at + width <= piece->size;
         at += width) {
        uint64_t expected = cltape_load(piece->expected + at, width);
        uint64_t actual = cltape_load(piece->actual + at, width);
        if (expected != actual && cltape_addresses_correspond(addresses, expected, actual))
            cltape_store(piece->actual + at, width, expected);
    }
}

static double float_at(const uint8_t *bytes, size_t width)
{
    float single;
    double wide;
    memcpy(width == sizeof single ? (void *)&single : (void *)&wide, bytes, width);
    return width == sizeof single ? (isnormal(single) ? single : 0) : (isnormal(wide) ? wide : 0);
}

static bool is_near_as_float(const struct cltape_piece *piece, size_t index, size_t width)
{
    size_t within = (piece->offset + index) % width;
    if (within > index || index - within + width > piece->size)
        return false;
    double expected = float_at(piece->expected + index - within, width);
    double actual = float_at(piece->actual + index - within, width);
    return expected != actual && fabs(expected - actual) < rounding * fabs(expected);
}

static bool may_be_rounding(const struct cltape_piece *piece, size_t index)
{
    return piece->writer != CLTAPE_HOST_WRITER &&
           (abs(piece->expected[index] - piece->actual[index]) == 1 ||
            is_near_as_float(piece, index, sizeof(float)) ||
            is_near_as_float(piece, index, sizeof(double)));
}

static void report(struct cltape_engine *engine, const struct cltape_piece *piece, size_t index,
                   struct cltape_site site)
{
    struct cltape_difference details = {
        .object = piece->object,
        .is_data = true,
        .offset = piece->offset + index,
        .expected_byte = piece->expected[index],
        .actual_byte = piece->actual[index],
    };
    g_strlcpy(details.kernel, piece->writer, sizeof details.kernel);
    if (engine->may_round && may_be_rounding(piece, index))
        cltape_engine_doubt(engine, "drivers may round floating-point results differently, and "
                                    "cltape compares them exactly");
    cltape_engine_differ(engine, site, &details,
                         "%s differs at offset %" PRIu64 ": expected 0x%02x, got 0x%02x",
                         piece->object ? cltape_object_label(piece->object).text : "the copy",
                         details.offset, details.expected_byte, details.actual_byte);
}

bool cltape_comparison_run(struct cltape_engine *engine, const struct cltape_piece *piece,
                           struct cltape_site site)
{
    uint8_t copy[CLTAPE_PIECE_SIZE];
    struct cltape_piece restored = *piece;
    bool is_same = memcmp(piece->expected, piece->actual, piece->size) == 0;
    if (!is_same) {
        restored.actual = memcpy(copy, piece->actual, piece->size);
        restore_pointers(&engine->addresses, &restored);
        is_same = memcmp(piece->expected, copy, piece->size) == 0;
    }
    size_t wrong = cltape_trial_judge(engine, &restored, is_same);
    if (wrong < piece->size)
        report(engine, &restored, wrong, site);
    return is_same;
}
