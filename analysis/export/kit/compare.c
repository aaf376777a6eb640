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
    USUAL_ULPS = 4,
    EXPONENTS = 2048
};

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
    double usual_limit, smallest_normal;
} types_by_letter[128] = {
    ['b'] = {OPAQUE, false, 1, 0, 0},        ['c'] = {INTEGER, true, 1, 0, 0},
    ['C'] = {INTEGER, false, 1, 0, 0},       ['s'] = {INTEGER, true, 2, 0, 0},
    ['S'] = {INTEGER, false, 2, 0, 0},       ['i'] = {INTEGER, true, 4, 0, 0},
    ['I'] = {INTEGER, false, 4, 0, 0},       ['l'] = {INTEGER, true, 8, 0, 0},
    ['L'] = {INTEGER, false, 8, 0, 0},       ['n'] = {NORMALISED, true, 1, 1e-3, 0},
    ['N'] = {NORMALISED, false, 1, 1e-3, 0}, ['m'] = {NORMALISED, true, 2, 1e-3, 0},
    ['M'] = {NORMALISED, false, 2, 1e-3, 0}, ['h'] = {REAL, true, 2, 4e-3, 0x1p-14},
    ['f'] = {REAL, true, 4, 1e-3, FLT_MIN},  ['d'] = {REAL, true, 8, 1e-6, DBL_MIN},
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

/* The upper quartile of the real numbers' sizes: what is left when they cancel has their error. */
static double typical_size(const unsigned char *data, size_t size, const char *types)
{
    size_t counts[EXPONENTS + 1] = {0}, total = 0, below = 0, period = strlen(types);
    for (size_t at = 0; at < size; at++) {
        const struct type *type = type_at(types, period, at, size);
        double value = type && type->type_class == REAL ? real_value(type, data + at) : 0;
        if (isnormal(value))
            counts[ilogb(value) + EXPONENTS / 2]++, total++;
    }
    int exponent = 0;
    while ((below += counts[exponent]) < total - total / 4)
        exponent++;
    return total ? ldexp(1, exponent - EXPONENTS / 2) : 0;
}

static bool is_close(const struct type *type, double expected, double actual, double typical)
{
    double difference = fabs(expected - actual);
    double limit = reference.has_limits ? reference.relative : type->usual_limit;
    bool is_flushed = !reference.has_limits && (expected == 0 || actual == 0) &&
                      difference < type->smallest_normal;
    return difference <= limit * fmax(fabs(expected), typical / 100) ||
           difference <= reference.absolute || is_flushed;
}

static bool is_rounding(const struct type *type, const unsigned char *expected,
                        const unsigned char *actual, double typical)
{
    uint64_t one = rank_of(type, expected), other = rank_of(type, actual),
             steps = one > other ? one - other : other - one;
    if (reference.is_exact || (is_reference_driver && !reference.has_limits) ||
        type->type_class == OPAQUE)
        return false;
    if (type->type_class == INTEGER)
        return steps <= reference.integer_steps;
    if (type->type_class == NORMALISED) {
        double share =
            reference.has_limits ? fmax(reference.relative, reference.absolute) : type->usual_limit;
        double full_scale = (double)top_bit(type) * (type->is_signed ? 1 : 2) - 1;
        return (double)steps <= fmax(share * full_scale, share > 0) || steps <= reference.ulps ||
               steps <= reference.integer_steps;
    }
    double wanted = real_value(type, expected), found = real_value(type, actual);
    if (!isfinite(wanted) || !isfinite(found))
        return isnan(wanted) ? isnan(found) : wanted == found;
    return steps <= (reference.has_limits ? reference.ulps : USUAL_ULPS) ||
           is_close(type, wanted, found, typical);
}

bool is_rounded_text(double expected, double actual, double last_digit)
{
    if (reference.is_exact || (is_reference_driver && !reference.has_limits))
        return false;
    if (isnan(expected) || isnan(actual))
        return isnan(expected) && isnan(actual);
    return fabs(expected - actual) < 1.5 * last_digit ||
           is_close(&types_by_letter['f'], expected, actual, 0);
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
    if (memcmp(expected, actual, size) == 0)
        return 0;
    types = *types ? types : AS_BYTES;
    size_t wrong = 0, period = strlen(types);
    double typical = typical_size(expected, size, types);
    for (size_t at = 0; at < size; at++) {
        const struct type *type = type_at(types, period, at, size);
        if (!type || memcmp(expected + at, actual + at, type->width) == 0 ||
            is_rounding(type, expected + at, actual + at, typical) || wrong++ >= MOST_SHOWN)
            continue;
        printf("byte %zu", at);
        print_element(": expected ", type, expected + at);
        print_element(", got ", type, actual + at);
        puts("");
    }
    return wrong;
}
