/* The types that the bytes of a buffer or an image can have. An *element* is one number, or one
 * packed pixel. A *shape* is the row of elements that repeats throughout a buffer. */
#pragma once

#include "format/api/constants.h"

enum cltape_element {
    CLTAPE_UNTYPED = 1, /* a byte of something unknown, which may be a floating-point number */
    CLTAPE_PADDING,
    CLTAPE_CHAR,
    CLTAPE_UCHAR,
    CLTAPE_SHORT,
    CLTAPE_USHORT,
    CLTAPE_INT,
    CLTAPE_UINT,
    CLTAPE_LONG,
    CLTAPE_ULONG,
    CLTAPE_HALF,
    CLTAPE_FLOAT,
    CLTAPE_DOUBLE,
    CLTAPE_SNORM8,
    CLTAPE_UNORM8,
    CLTAPE_SNORM16,
    CLTAPE_UNORM16,
    CLTAPE_UNORM565,
    CLTAPE_UNORM555,
    CLTAPE_UNORM101010,
    CLTAPE_UNORM1010102,
    CLTAPE_ELEMENT_COUNT
};

enum cltape_type_class {
    CLTAPE_NO_NUMBER,
    CLTAPE_INTEGER,
    CLTAPE_REAL,
    CLTAPE_NORMALISED, /* a real number, stored as a multiple of a fixed step */
};

struct cltape_element_type {
    const char *name;
    size_t width;
    enum cltape_type_class type_class;
    bool is_signed;
    cl_channel_type channel_type;
    uint8_t packing[4]; /* the bits of each channel in a packed pixel, the lowest first */
};

extern const struct cltape_element_type cltape_elements[CLTAPE_ELEMENT_COUNT];

/* These return UNTYPED if there is no such element. */
enum cltape_element cltape_element_named(const char *name);
enum cltape_element cltape_element_of_channel(uint64_t channel_type);

/* Returns an element's value. That of a normalised one is in steps. */
double cltape_element_value(enum cltape_element element, const uint8_t *bytes);

/* Returns how many steps a normalised element has from 0 to 1. For a packed pixel, they are those
 * of its second channel. */
double cltape_element_full_scale(enum cltape_element element);

/* Returns an integer's exact value, with its sign extended. */
uint64_t cltape_element_bits(enum cltape_element element, const uint8_t *bytes);

/* Returns how many representable values lie from one element to the other, which for real numbers
 * is their distance in ULP. For packed pixels, the channel that differs most counts. */
uint64_t cltape_element_steps(enum cltape_element element, const uint8_t *first,
                              const uint8_t *second);

/* Returns how far apart two elements are: by value for real numbers, and in steps for any others.
 * A NaN is 0 from another, and infinitely far from all else. */
double cltape_element_distance(enum cltape_element element, const uint8_t *first,
                               const uint8_t *second);

/* Changes an element by as much as lies between two others. Halves move by representable values. */
void cltape_element_move(enum cltape_element element, uint8_t *bytes, const uint8_t *from,
                         const uint8_t *to);

/* Returns an element as text, with all the digits that tell it from its neighbours. */
struct cltape_label cltape_element_label(enum cltape_element element, const uint8_t *bytes);

/* A shape is an interned string of elements, which repeats: a float3's has three FLOATs and four
 * bytes of PADDING. This returns the shape of one element. */
const char *cltape_shape_of(enum cltape_element element);

/* Returns the shape that a pointer to a built-in type points to, such as "const float3 *p". It is
 * UNTYPED for any other declaration, and for NULL. */
const char *cltape_shape_of_pointee(const char *declaration);

size_t cltape_shape_size(const char *shape);

/* Returns a mask with a bit for each type of number in the shape. */
unsigned cltape_shape_elements(const char *shape);
