#include "model/programs/elements.h"

#include "format/base/bytes.h"
#include "format/call/scalars.h"

#include <CL/cl_half.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

const struct cltape_element_type cltape_elements[CLTAPE_ELEMENT_COUNT] = {
    [CLTAPE_UNTYPED] = {"byte", 1, CLTAPE_NO_NUMBER, false, 0, {0}},
    [CLTAPE_PADDING] = {"padding", 1, CLTAPE_NO_NUMBER, false, 0, {0}},
    [CLTAPE_CHAR] = {"char", 1, CLTAPE_INTEGER, true, CL_SIGNED_INT8, {0}},
    [CLTAPE_UCHAR] = {"uchar", 1, CLTAPE_INTEGER, false, CL_UNSIGNED_INT8, {0}},
    [CLTAPE_SHORT] = {"short", 2, CLTAPE_INTEGER, true, CL_SIGNED_INT16, {0}},
    [CLTAPE_USHORT] = {"ushort", 2, CLTAPE_INTEGER, false, CL_UNSIGNED_INT16, {0}},
    [CLTAPE_INT] = {"int", 4, CLTAPE_INTEGER, true, CL_SIGNED_INT32, {0}},
    [CLTAPE_UINT] = {"uint", 4, CLTAPE_INTEGER, false, CL_UNSIGNED_INT32, {0}},
    [CLTAPE_LONG] = {"long", 8, CLTAPE_INTEGER, true, 0, {0}},
    [CLTAPE_ULONG] = {"ulong", 8, CLTAPE_INTEGER, false, 0, {0}},
    [CLTAPE_HALF] = {"half", 2, CLTAPE_REAL, true, CL_HALF_FLOAT, {0}},
    [CLTAPE_FLOAT] = {"float", 4, CLTAPE_REAL, true, CL_FLOAT, {0}},
    [CLTAPE_DOUBLE] = {"double", 8, CLTAPE_REAL, true, 0, {0}},
    [CLTAPE_SNORM8] = {"snorm8", 1, CLTAPE_NORMALISED, true, CL_SNORM_INT8, {0}},
    [CLTAPE_UNORM8] = {"unorm8", 1, CLTAPE_NORMALISED, false, CL_UNORM_INT8, {0}},
    [CLTAPE_SNORM16] = {"snorm16", 2, CLTAPE_NORMALISED, true, CL_SNORM_INT16, {0}},
    [CLTAPE_UNORM16] = {"unorm16", 2, CLTAPE_NORMALISED, false, CL_UNORM_INT16, {0}},
    [CLTAPE_UNORM565] = {"unorm565", 2, CLTAPE_NORMALISED, false, CL_UNORM_SHORT_565, {5, 6, 5}},
    [CLTAPE_UNORM555] = {"unorm555", 2, CLTAPE_NORMALISED, false, CL_UNORM_SHORT_555, {5, 5, 5}},
    [CLTAPE_UNORM101010] =
        {"unorm101010", 4, CLTAPE_NORMALISED, false, CL_UNORM_INT_101010, {10, 10, 10}},
    [CLTAPE_UNORM1010102] =
        {"unorm1010102", 4, CLTAPE_NORMALISED, false, CL_UNORM_INT_101010_2, {2, 10, 10, 10}},
};

enum cltape_element cltape_element_named(const char *name)
{
    enum cltape_element element = CLTAPE_ELEMENT_COUNT - 1;
    while (element > CLTAPE_UNTYPED && strcmp(cltape_elements[element].name, name) != 0)
        element--;
    return element;
}

enum cltape_element cltape_element_of_channel(uint64_t channel_type)
{
    enum cltape_element element = channel_type ? CLTAPE_ELEMENT_COUNT - 1 : CLTAPE_UNTYPED;
    while (element > CLTAPE_UNTYPED && cltape_elements[element].channel_type != channel_type)
        element--;
    return element;
}

static uint64_t sign_bit(const struct cltape_element_type *type)
{
    return type->is_signed && type->width ? UINT64_C(1) << (CHAR_BIT * type->width - 1) : 0;
}

uint64_t cltape_element_bits(enum cltape_element element, const uint8_t *bytes)
{
    const struct cltape_element_type *type = &cltape_elements[element];
    return (cltape_load(bytes, type->width) ^ sign_bit(type)) - sign_bit(type);
}

/* cl_half.h would shift the sign into the top bit of an int, which is undefined behaviour. */
static double half_value(cl_half bits)
{
    double magnitude = cl_half_to_float(bits & 0x7fff);
    return bits & 0x8000 ? -magnitude : magnitude;
}

double cltape_element_value(enum cltape_element element, const uint8_t *bytes)
{
    float single;
    double wide;
    switch (element) {
    case CLTAPE_HALF:
        return half_value((cl_half)cltape_load(bytes, sizeof(cl_half)));
    case CLTAPE_FLOAT:
        return *(float *)memcpy(&single, bytes, sizeof single);
    case CLTAPE_DOUBLE:
        return *(double *)memcpy(&wide, bytes, sizeof wide);
    default:
        return cltape_elements[element].is_signed
                   ? (double)(int64_t)cltape_element_bits(element, bytes)
                   : (double)cltape_element_bits(element, bytes);
    }
}

double cltape_element_full_scale(enum cltape_element element)
{
    const struct cltape_element_type *type = &cltape_elements[element];
    return ldexp(1, type->packing[0] ? type->packing[1]
                                     : (int)(CHAR_BIT * type->width) - type->is_signed) -
           1;
}

/* Returns a number that rises by one from each value to the next. */
static uint64_t rank(const struct cltape_element_type *type, const uint8_t *bytes)
{
    uint64_t bits = cltape_load(bytes, type->width), sign = sign_bit(type);
    return type->type_class == CLTAPE_REAL && bits & sign ? sign - (bits ^ sign) : bits ^ sign;
}

static uint64_t distance(uint64_t first, uint64_t second)
{
    return MAX(first, second) - MIN(first, second);
}

uint64_t cltape_element_steps(enum cltape_element element, const uint8_t *first,
                              const uint8_t *second)
{
    const struct cltape_element_type *type = &cltape_elements[element];
    uint64_t a = rank(type, first), b = rank(type, second);
    uint64_t most = type->packing[0] ? 0 : distance(a, b);
    for (size_t i = 0; i < G_N_ELEMENTS(type->packing) && type->packing[i]; i++) {
        uint64_t levels = UINT64_C(1) << type->packing[i];
        most = MAX(most, distance(a % levels, b % levels));
        a /= levels;
        b /= levels;
    }
    return most;
}

double cltape_element_distance(enum cltape_element element, const uint8_t *first,
                               const uint8_t *second)
{
    if (cltape_elements[element].type_class != CLTAPE_REAL)
        return (double)cltape_element_steps(element, first, second);
    double a = cltape_element_value(element, first), b = cltape_element_value(element, second);
    /* MinGW's isnan and isfinite narrow a double, so the compiler's own are used. */
    if (a == b || (__builtin_isnan(a) && __builtin_isnan(b)))
        return 0;
    return __builtin_isfinite(a) && __builtin_isfinite(b) ? fabs(a - b) : (double)INFINITY;
}

void cltape_element_move(enum cltape_element element, uint8_t *bytes, const uint8_t *from,
                         const uint8_t *to)
{
    size_t width = cltape_elements[element].width;
    double sum = cltape_element_value(element, bytes) - cltape_element_value(element, from) +
                 cltape_element_value(element, to);
    if (element == CLTAPE_DOUBLE)
        memcpy(bytes, &sum, width);
    else if (element == CLTAPE_FLOAT)
        memcpy(bytes, &(float){(float)sum}, width);
    else
        cltape_store(bytes, width,
                     cltape_load(bytes, width) - cltape_load(from, width) + cltape_load(to, width));
}

struct cltape_label cltape_element_label(enum cltape_element element, const uint8_t *bytes)
{
    const struct cltape_element_type *type = &cltape_elements[element];
    uint64_t bits = cltape_element_bits(element, bytes);
    struct cltape_label label;
    if (type->type_class == CLTAPE_REAL)
        g_ascii_formatd(label.text, sizeof label.text, element == CLTAPE_DOUBLE ? "%.17g" : "%.9g",
                        cltape_element_value(element, bytes));
    else if (type->type_class == CLTAPE_NO_NUMBER || type->packing[0])
        g_snprintf(label.text, sizeof label.text, "0x%02" PRIx64, bits);
    else if (type->is_signed)
        g_snprintf(label.text, sizeof label.text, "%" PRId64, (int64_t)bits);
    else
        g_snprintf(label.text, sizeof label.text, "%" PRIu64, bits);
    return label;
}

const char *cltape_shape_of(enum cltape_element element)
{
    return g_intern_string((char[]){(char)element, '\0'});
}

const char *cltape_shape_of_pointee(const char *declaration)
{
    g_auto(GStrv) words = g_strsplit_set(declaration ? declaration : "", " *", -1);
    struct cltape_scalar_type type;
    char **word = words;
    while (*word && !cltape_scalar_type_find(*word, &type))
        word++;
    if (!*word)
        return cltape_shape_of(CLTAPE_UNTYPED);
    g_autofree char *scalar = g_strndup(*word, strcspn(*word, "0123456789"));
    char shape[4 + sizeof(double)] = {(char)cltape_element_named(scalar)};
    if (g_str_has_suffix(*word, "3")) {
        memset(shape, *shape, 3);
        memset(shape + 3, CLTAPE_PADDING, type.width);
    }
    return g_intern_string(shape);
}

unsigned cltape_shape_elements(const char *shape)
{
    unsigned elements = 0;
    for (; *shape; shape++)
        elements |= cltape_elements[(size_t)*shape].type_class ? 1U << *shape : 0;
    return elements;
}

size_t cltape_shape_size(const char *shape)
{
    size_t size = 0;
    for (; *shape; shape++)
        size += cltape_elements[(size_t)*shape].width;
    return size;
}
