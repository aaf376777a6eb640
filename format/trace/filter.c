#include "format/trace/filter.h"

#include "format/base/bytes.h"

/* The loops are plain enough for the compiler to make vector code of, once for each unit. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

enum {
    UNPREDICTED = 8, /* the first elements, which lack neighbours */
    HIGHEST_ORDER = 2,
};

/* Keeps the upper bytes of small differences the same, whatever their sign. */
static const uint64_t bias = UINT64_C(0x8080808080808080);

struct shape {
    size_t width, distance;
    unsigned order;
};

static struct shape shape_of(unsigned filter)
{
    return (struct shape){(size_t)1 << (filter & 3), (filter >> 2 & 3) + 1, filter >> 4};
}

bool cltape_filter_is_valid(unsigned filter)
{
    return shape_of(filter).order <= HIGHEST_ORDER;
}

#define PREDICT(elements, i, shape)           \
    ((shape).order == 0 ? 0U                  \
     : (shape).order == 1                     \
         ? (elements)[(i) - (shape).distance] \
         : 2U * (elements)[(i) - (shape).distance] - (elements)[(i)-2 * (shape).distance])

// NOLINTBEGIN(bugprone-macro-parentheses): these take types
#define DEFINE_FILTER(type)                                                                       \
    static inline void split_##type(type value, uint8_t *restrict planes, size_t i, size_t count) \
    {                                                                                             \
        for (size_t plane = 0; plane < sizeof(type); plane++)                                     \
            planes[plane * count + i] = (uint8_t)((type)(value + bias) >> 8 * plane);             \
    }                                                                                             \
                                                                                                  \
    VECTORISED static void apply_##type(struct shape shape, const void *from, void *to,           \
                                        size_t count)                                             \
    {                                                                                             \
        const type *restrict elements = from;                                                     \
        for (size_t i = 0; i < count && i < UNPREDICTED; i++)                                     \
            split_##type(elements[i], to, i, count);                                              \
        for (size_t i = UNPREDICTED; i < count; i++)                                              \
            split_##type((type)(elements[i] - PREDICT(elements, i, shape)), to, i, count);        \
    }                                                                                             \
                                                                                                  \
    VECTORISED static void undo_##type(struct shape shape, const void *from, void *to,            \
                                       size_t count)                                              \
    {                                                                                             \
        const uint8_t *restrict planes = from;                                                    \
        type *restrict elements = to;                                                             \
        for (size_t i = 0; i < count; i++) {                                                      \
            type value = 0;                                                                       \
            for (size_t plane = 0; plane < sizeof(type); plane++)                                 \
                value = (type)(value | (type)planes[plane * count + i] << 8 * plane);             \
            elements[i] = (type)(value - bias);                                                   \
        }                                                                                         \
        for (size_t i = UNPREDICTED; shape.order && i < count; i++)                               \
            elements[i] = (type)(elements[i] + PREDICT(elements, i, shape));                      \
    }                                                                                             \
                                                                                                  \
    static uint64_t estimate_##type(struct shape shape, const void *sample, size_t count)         \
    {                                                                                             \
        const type *elements = sample;                                                            \
        uint64_t bits = 0;                                                                        \
        for (size_t i = UNPREDICTED; i < count; i++) {                                            \
            type difference = (type)(elements[i] - PREDICT(elements, i, shape));                  \
            bits += bits_needed(cltape_min(difference, (type)(0U - difference)));                 \
        }                                                                                         \
        return bits;                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Those between the highest and the lowest one that is set, and some for the sign and length. */
static inline unsigned bits_needed(uint64_t magnitude)
{
    return magnitude ? (unsigned)(67 - __builtin_clzll(magnitude) - __builtin_ctzll(magnitude)) : 0;
}

DEFINE_FILTER(uint8_t)
DEFINE_FILTER(uint16_t)
DEFINE_FILTER(uint32_t)
DEFINE_FILTER(uint64_t)

static const struct {
    void (*apply)(struct shape, const void *, void *, size_t);
    void (*undo)(struct shape, const void *, void *, size_t);
    uint64_t (*estimate)(struct shape, const void *, size_t);
} by_width[] = {
    [1] = {apply_uint8_t, undo_uint8_t, estimate_uint8_t},
    [2] = {apply_uint16_t, undo_uint16_t, estimate_uint16_t},
    [4] = {apply_uint32_t, undo_uint32_t, estimate_uint32_t},
    [8] = {apply_uint64_t, undo_uint64_t, estimate_uint64_t},
};

void cltape_filter_apply(unsigned filter, const void *from, void *to, size_t size)
{
    struct shape shape = shape_of(filter);
    by_width[shape.width].apply(shape, from, to, size / shape.width);
}

void cltape_filter_undo(unsigned filter, const void *from, void *to, size_t size)
{
    struct shape shape = shape_of(filter);
    by_width[shape.width].undo(shape, from, to, size / shape.width);
}

uint64_t cltape_filter_estimate(unsigned filter, const void *sample, size_t size)
{
    struct shape shape = shape_of(filter);
    return by_width[shape.width].estimate(shape, sample, size / shape.width);
}
