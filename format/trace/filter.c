#include "format/trace/filter.h"

#include "format/base/bytes.h"

/* The compiler vectorises these loops, and makes one copy of each for AVX2. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

enum {
    UNPREDICTED = 8, /* the first elements, which lack neighbours */
    HIGHEST_ORDER = 2,
    LONGEST_DISTANCE = 4,
};

/* Adding this makes the upper bytes of small differences equal, whatever their sign. */
static const uint64_t bias = UINT64_C(0x8080808080808080);

struct predictor {
    size_t width, distance;
    unsigned order;
};

static struct predictor predictor_of(unsigned filter)
{
    return (struct predictor){(size_t)1 << (filter & 3), (filter >> 2 & 3) + 1, filter >> 4};
}

bool cltape_filter_is_valid(unsigned filter)
{
    return predictor_of(filter).order <= HIGHEST_ORDER;
}

#define PREDICT(elements, i, predictor)           \
    ((predictor).order == 0 ? 0U                  \
     : (predictor).order == 1                     \
         ? (elements)[(i) - (predictor).distance] \
         : 2U * (elements)[(i) - (predictor).distance] - (elements)[(i)-2 * (predictor).distance])

// NOLINTBEGIN(bugprone-macro-parentheses): these take types
#define DEFINE_FILTER(type)                                                                       \
    static inline void split_##type(type value, uint8_t *restrict planes, size_t i, size_t count) \
    {                                                                                             \
        for (size_t plane = 0; plane < sizeof(type); plane++)                                     \
            planes[plane * count + i] = (uint8_t)((type)(value + bias) >> 8 * plane);             \
    }                                                                                             \
                                                                                                  \
    VECTORISED static void apply_##type(struct predictor predictor, const void *from, void *to,   \
                                        size_t count)                                             \
    {                                                                                             \
        const type *restrict elements = from;                                                     \
        for (size_t i = 0; i < count && i < UNPREDICTED; i++)                                     \
            split_##type(elements[i], to, i, count);                                              \
        for (size_t i = UNPREDICTED; i < count; i++)                                              \
            split_##type((type)(elements[i] - PREDICT(elements, i, predictor)), to, i, count);    \
    }                                                                                             \
                                                                                                  \
    /* Inlined with a constant distance, this keeps each channel's last values in registers. */   \
    static inline void add_predictions_##type(struct predictor predictor, size_t distance,        \
                                              type *elements, size_t count)                       \
    {                                                                                             \
        type last[LONGEST_DISTANCE], slope[LONGEST_DISTANCE];                                     \
        type kept = (type)(predictor.order == HIGHEST_ORDER ? UINT64_MAX : 0);                    \
        size_t i = UNPREDICTED;                                                                   \
        for (size_t channel = 0; channel < distance; channel++) {                                 \
            last[channel] = elements[i + channel - distance];                                     \
            slope[channel] = (type)(last[channel] - elements[i + channel - 2 * distance]);        \
        }                                                                                         \
        for (; i + distance <= count; i += distance)                                              \
            _Pragma("GCC unroll 4") for (size_t channel = 0; channel < distance; channel++)       \
            {                                                                                     \
                slope[channel] = (type)((slope[channel] & kept) + elements[i + channel]);         \
                elements[i + channel] = last[channel] = (type)(last[channel] + slope[channel]);   \
            }                                                                                     \
        for (; i < count; i++)                                                                    \
            elements[i] = (type)(elements[i] + PREDICT(elements, i, predictor));                  \
    }                                                                                             \
                                                                                                  \
    VECTORISED static void undo_##type(struct predictor predictor, const void *from, void *to,    \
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
        if (!predictor.order || count <= UNPREDICTED)                                             \
            return;                                                                               \
        _Pragma("GCC unroll 4") for (size_t distance = 1; distance <= LONGEST_DISTANCE;           \
                                     distance++) if (distance == predictor.distance)              \
            add_predictions_##type(predictor, distance, elements, count);                         \
    }                                                                                             \
                                                                                                  \
    static uint64_t estimate_##type(struct predictor predictor, const void *sample, size_t count) \
    {                                                                                             \
        const type *elements = sample;                                                            \
        uint64_t bits = 0;                                                                        \
        for (size_t i = UNPREDICTED; i < count; i++) {                                            \
            type difference = (type)(elements[i] - PREDICT(elements, i, predictor));              \
            bits += bits_needed(cltape_min(difference, (type)(0U - difference)));                 \
        }                                                                                         \
        return bits;                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Counts the bits from the highest set one to the lowest, plus a few for the sign and the
 * length. */
static inline unsigned bits_needed(uint64_t magnitude)
{
    return magnitude ? (unsigned)(67 - __builtin_clzll(magnitude) - __builtin_ctzll(magnitude)) : 0;
}

DEFINE_FILTER(uint8_t)
DEFINE_FILTER(uint16_t)
DEFINE_FILTER(uint32_t)
DEFINE_FILTER(uint64_t)

static const struct {
    void (*apply)(struct predictor, const void *, void *, size_t);
    void (*undo)(struct predictor, const void *, void *, size_t);
    uint64_t (*estimate)(struct predictor, const void *, size_t);
} by_width[] = {
    [1] = {apply_uint8_t, undo_uint8_t, estimate_uint8_t},
    [2] = {apply_uint16_t, undo_uint16_t, estimate_uint16_t},
    [4] = {apply_uint32_t, undo_uint32_t, estimate_uint32_t},
    [8] = {apply_uint64_t, undo_uint64_t, estimate_uint64_t},
};

void cltape_filter_apply(unsigned filter, const void *from, void *to, size_t size)
{
    struct predictor predictor = predictor_of(filter);
    by_width[predictor.width].apply(predictor, from, to, size / predictor.width);
}

void cltape_filter_undo(unsigned filter, const void *from, void *to, size_t size)
{
    struct predictor predictor = predictor_of(filter);
    by_width[predictor.width].undo(predictor, from, to, size / predictor.width);
}

uint64_t cltape_filter_estimate(unsigned filter, const void *sample, size_t size)
{
    struct predictor predictor = predictor_of(filter);
    return by_width[predictor.width].estimate(predictor, sample, size / predictor.width);
}
