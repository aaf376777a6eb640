/* Compares results element by element, allowing for rounding where that is right. */
#include "support.h"

#include <CL/cl_half.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_SHOWN = 8,
    FEW_ULP = 4,
};

/* This is for the next result only. */
static struct rounding {
    bool is_allowed;
    size_t elements;
    double distance, share;
    uint64_t steps;
} rounding;

void allow_rounding(size_t elements, double distance, double share, uint64_t steps)
{
    rounding = (struct rounding){true, elements, distance, share, steps};
}

enum type_class {
    OPAQUE,
    INTEGER,
    NORMALISED,
    REAL
};

static const struct type {
    enum type_class type_class;
    bool is_signed;
    size_t width;
    double smallest_normal;
} types_by_letter[128] = {
    ['b'] = {OPAQUE, false, 1, 0},     ['c'] = {INTEGER, true, 1, 0},
    ['C'] = {INTEGER, false, 1, 0},    ['s'] = {INTEGER, true, 2, 0},
    ['S'] = {INTEGER, false, 2, 0},    ['i'] = {INTEGER, true, 4, 0},
    ['I'] = {INTEGER, false, 4, 0},    ['l'] = {INTEGER, true, 8, 0},
    ['L'] = {INTEGER, false, 8, 0},    ['n'] = {NORMALISED, true, 1, 0},
    ['N'] = {NORMALISED, false, 1, 0}, ['m'] = {NORMALISED, true, 2, 0},
    ['M'] = {NORMALISED, false, 2, 0}, ['h'] = {REAL, true, 2, 0x1p-14},
    ['f'] = {REAL, true, 4, FLT_MIN},  ['d'] = {REAL, true, 8, DBL_MIN},
};

static uint64_t bits_of(const struct type *type, const unsigned char *element)
{
    uint64_t bits = 0;
    memcpy(&bits, element, type->width);
    return bits;
}

static uint64_t top_bit(const struct type *type)
{
    return UINT64_C(1) << (8 * type->width - 1) % 64;
}

static double real_value(const struct type *type, const unsigned char *element)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } number = {bits_of(type, element)};
    /* cl_half.h would shift a sign into the top bit of an int, which is undefined behaviour. */
    if (type->width == sizeof(cl_half))
        return cl_half_to_float(number.bits & 0x7fff) * (number.bits & 0x8000 ? -1.0 : 1.0);
    return type->width == sizeof(float) ? number.single : number.wide;
}

/* Neighbouring values have neighbouring ranks. */
static uint64_t rank_of(const struct type *type, const unsigned char *element)
{
    uint64_t bits = bits_of(type, element), sign = type->is_signed ? top_bit(type) : 0;
    return type->type_class == REAL && bits & sign ? sign - (bits ^ sign) : bits ^ sign;
}

static const struct type *type_at(const char *types, size_t period, size_t offset, size_t size)
{
    const struct type *type = &types_by_letter[types[offset % period] & 127];
    return type->width && offset + type->width <= size ? type : NULL;
}

static bool is_within_limits(double expected, double actual)
{
    return fabs(expected - actual) <= fmax(reference.relative * fabs(expected), reference.absolute);
}

static bool has_steps_within_limits(const struct type *type, uint64_t steps)
{
    if (type->type_class == INTEGER)
        return steps <= reference.integer_steps;
    double share = fmax(reference.relative, reference.absolute);
    double full_scale = (double)top_bit(type) * (type->is_signed ? 1 : 2) - 1;
    return (double)steps <= fmax(share * full_scale, share > 0) || steps <= reference.ulps ||
           steps <= reference.integer_steps;
}

/* Uses up one of the elements that may be so far off. */
static bool takes_allowance(bool is_near)
{
    if (!is_near || !rounding.elements)
        return false;
    rounding.elements--;
    return true;
}

static bool is_rounded_real(const struct type *type, double expected, double actual, uint64_t steps)
{
    double distance = fabs(expected - actual);
    if (!isfinite(distance) || distance == 0)
        return isnan(expected) ? isnan(actual) : expected == actual;
    if (reference.has_limits)
        return steps <= reference.ulps || is_within_limits(expected, actual);
    bool is_flushed = (expected == 0 || actual == 0) && distance < type->smallest_normal;
    return rounding.is_allowed &&
           ((type->width > 2 && steps <= FEW_ULP) || is_flushed ||
            takes_allowance(distance <= fmax(rounding.distance, rounding.share * fabs(expected))));
}

/* Drivers disagree on the bits of the constant NAN. One with other low bits is somebody's data. */
static bool has_payload(const unsigned char *element)
{
    return *element != 0 && *element != UINT8_MAX;
}

static bool is_rounding(const struct type *type, const unsigned char *expected,
                        const unsigned char *actual)
{
    uint64_t one = rank_of(type, expected), other = rank_of(type, actual),
             steps = one > other ? one - other : other - one;
    if (reference.is_exact || (is_reference_driver && !reference.has_limits) ||
        type->type_class == OPAQUE)
        return false;
    if (type->type_class == REAL && !rounding.is_allowed && !reference.has_limits &&
        (has_payload(expected) || has_payload(actual)))
        return false;
    if (type->type_class == REAL)
        return is_rounded_real(type, real_value(type, expected), real_value(type, actual), steps);
    return reference.has_limits ? has_steps_within_limits(type, steps)
                                : takes_allowance(steps <= rounding.steps);
}

/* Nothing tells how a printed number was computed, so it may come from a native_ function. */
bool is_rounded_text(double expected, double actual, double last_digit)
{
    if (reference.is_exact || (is_reference_driver && !reference.has_limits))
        return false;
    if (isnan(expected) || isnan(actual))
        return isnan(expected) && isnan(actual);
    return fabs(expected - actual) < 1.5 * last_digit ||
           (reference.has_limits ? is_within_limits(expected, actual)
                                 : fabs(expected - actual) <= 1e-3 * fabs(expected));
}

static void print_element(const char *prefix, const struct type *type, const unsigned char *element)
{
    if (type->type_class == REAL)
        printf("%s%.*g", prefix, type->width == sizeof(double) ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG,
               real_value(type, element));
    else if (type->is_signed)
        printf("%s%" PRId64, prefix, (int64_t)(rank_of(type, element) - top_bit(type)));
    else
        printf("%s%" PRIu64, prefix, bits_of(type, element));
}

size_t compare(const unsigned char *expected, const unsigned char *actual, size_t size,
               const char *types)
{
    bool is_same = memcmp(expected, actual, size) == 0;
    types = *types ? types : AS_BYTES;
    size_t wrong = 0, period = strlen(types);
    for (size_t at = 0; !is_same && at < size; at++) {
        const struct type *type = type_at(types, period, at, size);
        if (!type || memcmp(expected + at, actual + at, type->width) == 0 ||
            is_rounding(type, expected + at, actual + at) || wrong++ >= MOST_SHOWN)
            continue;
        printf("byte %zu", at);
        print_element(": expected ", type, expected + at);
        print_element(", got ", type, actual + at);
        puts("");
    }
    rounding = (struct rounding){0};
    return wrong;
}
