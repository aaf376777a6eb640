#include "format/call/sketch.h"

#include "format/base/hash.h"

#include <CL/cl_half.h>
#include <string.h>

enum {
    LEAST_SAMPLES_APART = 17,
    GUESSED_WORDS = 1024,
    /* A real number counts only between these powers of two, so that no sum overflows or
     * underflows. The program may have made such operations trap. */
    MOST_EXPONENT = 100,
    MOST_USUAL_EXPONENT = 40,
};

static const uint32_t quiet_nan = 0x7fc00000;

static const uint8_t widths[CLTAPE_SUMMAND_COUNT] = {
    [CLTAPE_SUMMAND_UCHAR] = 1, [CLTAPE_SUMMAND_CHAR] = 1,   [CLTAPE_SUMMAND_USHORT] = 2,
    [CLTAPE_SUMMAND_SHORT] = 2, [CLTAPE_SUMMAND_INT] = 4,    [CLTAPE_SUMMAND_HALF] = 2,
    [CLTAPE_SUMMAND_FLOAT] = 4, [CLTAPE_SUMMAND_DOUBLE] = 8,
};

enum cltape_summand cltape_summand_named(const char *type)
{
    static const char *const names[CLTAPE_SUMMAND_COUNT] = {
        [CLTAPE_SUMMAND_USHORT] = "ushort", [CLTAPE_SUMMAND_SHORT] = "short",
        [CLTAPE_SUMMAND_INT] = "int",       [CLTAPE_SUMMAND_HALF] = "half",
        [CLTAPE_SUMMAND_FLOAT] = "float",   [CLTAPE_SUMMAND_DOUBLE] = "double",
    };
    size_t length = strcspn(type, "0123456789 *");
    for (enum cltape_summand summand = 0; summand < CLTAPE_SUMMAND_COUNT; summand++)
        if (names[summand] && strlen(names[summand]) == length &&
            memcmp(names[summand], type, length) == 0)
            return summand;
    return CLTAPE_SUMMAND_UNKNOWN;
}

static enum cltape_summand summand_of_channel(uint64_t channel_type)
{
    switch (channel_type) {
    case CL_SNORM_INT8:
    case CL_SIGNED_INT8:
        return CLTAPE_SUMMAND_CHAR;
    case CL_UNORM_INT16:
    case CL_UNSIGNED_INT16:
        return CLTAPE_SUMMAND_USHORT;
    case CL_SNORM_INT16:
    case CL_SIGNED_INT16:
        return CLTAPE_SUMMAND_SHORT;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
        return CLTAPE_SUMMAND_INT;
    case CL_HALF_FLOAT:
        return CLTAPE_SUMMAND_HALF;
    case CL_FLOAT:
        return CLTAPE_SUMMAND_FLOAT;
    default:
        return CLTAPE_SUMMAND_UCHAR;
    }
}

static int float_exponent(uint64_t bits)
{
    return (int)(bits >> 23 & 0xff) - 127;
}

static int double_exponent(uint64_t bits)
{
    return (int)(bits >> 52 & 0x7ff) - 1023;
}

static bool is_usual(int exponent)
{
    return exponent >= -MOST_USUAL_EXPONENT && exponent <= MOST_USUAL_EXPONENT;
}

/* Takes the first type of which three in four words that are not 0 look like a usual number. A
 * wrong guess only makes a replay do without the sums. */
static enum cltape_summand guess_summand(const uint8_t *object, uint64_t size)
{
    uint64_t words = 0, floats = 0, doubles = 0, integers = 0;
    uint64_t step = (size / GUESSED_WORDS / sizeof(uint64_t) | 1) * sizeof(uint64_t);
    for (uint64_t at = 0; at + sizeof(uint64_t) <= size; at += step) {
        uint64_t word = cltape_load(object + at, sizeof word);
        uint32_t low = (uint32_t)word, high = (uint32_t)(word >> 32);
        if (!word)
            continue;
        words++;
        doubles += is_usual(double_exponent(word));
        floats +=
            (!low || is_usual(float_exponent(low))) && (!high || is_usual(float_exponent(high)));
        integers += (uint8_t)((low >> 24) + 1) <= 1 && (uint8_t)((high >> 24) + 1) <= 1;
    }
    uint64_t most = words - words / 4;
    return floats >= most     ? CLTAPE_SUMMAND_FLOAT
           : doubles >= most  ? CLTAPE_SUMMAND_DOUBLE
           : integers >= most ? CLTAPE_SUMMAND_INT
                              : CLTAPE_SUMMAND_UCHAR;
}

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

/* A tile is a prime number of samples long, so that the samples fall into all columns of a picture.
 */
struct cltape_sketch cltape_sketch_plan(const struct cltape_memory *memory,
                                        enum cltape_summand summand, const uint8_t *object)
{
    uint64_t apart = memory->size / CLTAPE_SAMPLE_SIZE / CLTAPE_MOST_TILES + 1;
    while (apart < LEAST_SAMPLES_APART || !is_prime(apart))
        apart++;
    if (memory->element_size)
        summand = summand_of_channel(memory->channel_type);
    return (struct cltape_sketch){memory->size, apart * CLTAPE_SAMPLE_SIZE,
                                  summand ? summand : guess_summand(object, memory->size)};
}

bool cltape_sketch_is_valid(const struct cltape_sketch *sketch)
{
    return sketch->tile_size && sketch->tile_size % CLTAPE_SAMPLE_SIZE == 0 &&
           sketch->tile_size <= sketch->object_size &&
           cltape_sketch_tiles(sketch) <= CLTAPE_MOST_TILES && sketch->summand &&
           sketch->summand < CLTAPE_SUMMAND_COUNT;
}

/* Returns 0 for a number that is too small or too large, and notes the latter. */
static inline double load_real(const uint8_t *bytes, size_t width, bool *is_too_large)
{
    uint64_t bits = cltape_load(bytes, width);
    int exponent = width == sizeof(float) ? float_exponent(bits) : double_exponent(bits);
    *is_too_large |= exponent > MOST_EXPONENT;
    bits = exponent > MOST_EXPONENT || exponent < -MOST_EXPONENT ? 0 : bits;
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {bits};
    return width == sizeof(float) ? (double)number.narrow : number.wide;
}

static inline double load(enum cltape_summand summand, const uint8_t *bytes, bool *is_too_large)
{
    switch (summand) {
    case CLTAPE_SUMMAND_CHAR:
        return (int8_t)*bytes;
    case CLTAPE_SUMMAND_USHORT:
        return (uint16_t)cltape_load(bytes, sizeof(uint16_t));
    case CLTAPE_SUMMAND_SHORT:
        return (int16_t)cltape_load(bytes, sizeof(int16_t));
    case CLTAPE_SUMMAND_INT:
        return (int32_t)cltape_load(bytes, sizeof(int32_t));
    case CLTAPE_SUMMAND_HALF: {
        float widened = cl_half_to_float((cl_half)cltape_load(bytes, sizeof(cl_half)));
        return load_real((const uint8_t *)&widened, sizeof widened, is_too_large);
    }
    case CLTAPE_SUMMAND_FLOAT:
        return load_real(bytes, sizeof(float), is_too_large);
    case CLTAPE_SUMMAND_DOUBLE:
        return load_real(bytes, sizeof(double), is_too_large);
    default:
        return *bytes;
    }
}

struct tile_sums {
    double sum, magnitude;
};

/* The weights lie between 1 and 2. They change from place to place, so that a number in the wrong
 * place changes the sum. */
static struct tile_sums sum_tile(const struct cltape_sketch *sketch, const uint8_t *object,
                                 uint64_t tile)
{
    enum cltape_summand summand = (enum cltape_summand)sketch->summand;
    const uint8_t *bytes = object + tile * sketch->tile_size;
    uint64_t width = widths[summand], count = cltape_sketch_tile_size(sketch, tile) / width;
    struct tile_sums sums = {0};
    double missing_weight = 0;
    for (uint64_t i = 0; i < count; i++) {
        bool is_too_large = false;
        double weight = 256 + (uint8_t)(167 * i);
        double term = weight * load(summand, bytes + i * width, &is_too_large);
        sums.sum += term;
        sums.magnitude += __builtin_fabs(term);
        missing_weight += is_too_large ? weight : 0;
    }
    /* A NaN or the like gets a stand-in that shows in the sum, and does not drown the others. */
    if (missing_weight > 0) {
        double stand_in = sums.magnitude > 0 ? sums.magnitude / (double)(32 * count) : 1;
        sums.sum -= missing_weight * stand_in;
        sums.magnitude += missing_weight * stand_in;
    }
    sums.sum /= 256;
    sums.magnitude /= 256;
    return sums;
}

static void put_sum(struct tile_sums sums, uint8_t *to)
{
    double size = __builtin_fabs(sums.sum);
    float sum = size < 0x1p-126 || size > 0x1p127 ? 0 : (float)sums.sum;
    memcpy(to, size > 0x1p127 ? (const void *)&quiet_nan : &sum, sizeof sum);
}

void cltape_sketch_make(const struct cltape_sketch *sketch, const uint8_t *object,
                        const uint8_t *similar, uint8_t *bytes)
{
    for (uint64_t tile = 0; tile < cltape_sketch_tiles(sketch); tile++) {
        const uint8_t *start = object + tile * sketch->tile_size;
        uint64_t sum_at = cltape_sketch_sum_at(sketch, tile),
                 hash_at = cltape_sketch_hash_at(sketch, tile);
        memcpy(bytes + tile * CLTAPE_SAMPLE_SIZE, start, CLTAPE_SAMPLE_SIZE);
        cltape_store(bytes + hash_at, sizeof(uint32_t),
                     cltape_hash(start, cltape_sketch_tile_size(sketch, tile)).low);
        if (similar && memcmp(similar + hash_at, bytes + hash_at, sizeof(uint32_t)) == 0)
            memcpy(bytes + sum_at, similar + sum_at, sizeof(float));
        else
            put_sum(sum_tile(sketch, object, tile), bytes + sum_at);
    }
}

bool cltape_sketch_expand(const struct cltape_sketch *sketch, const uint8_t *bytes, uint64_t tile,
                          uint8_t *room)
{
    uint64_t size = cltape_sketch_tile_size(sketch, tile);
    for (uint64_t at = 0; at < size; at += CLTAPE_SAMPLE_SIZE)
        memcpy(room + at, bytes + tile * CLTAPE_SAMPLE_SIZE,
               size - at < CLTAPE_SAMPLE_SIZE ? size - at : CLTAPE_SAMPLE_SIZE);
    return (uint32_t)cltape_hash(room, size).low ==
           cltape_load(bytes + cltape_sketch_hash_at(sketch, tile), sizeof(uint32_t));
}

double cltape_sketch_magnitude(const struct cltape_sketch *sketch, const uint8_t *object,
                               uint64_t tile)
{
    return sum_tile(sketch, object, tile).magnitude;
}

struct cltape_value cltape_deep_fields(struct cltape_arena *arena, struct cltape_deep_record record)
{
    uint64_t size = record.data.type == CLTAPE_VALUE_DATA ? record.data.number : record.data.count;
    struct cltape_layout layout = cltape_layout_linear(0, size);
    const struct cltape_value fields[] = {
        cltape_number(record.ticket),
        cltape_handle(record.object),
        cltape_number(record.flags),
        cltape_numbers_pack(arena, &layout, CLTAPE_LAYOUT_FIELD_COUNT),
        cltape_numbers_pack(arena, &(struct cltape_span){0, size}, 2),
        record.data,
        record.mask,
        cltape_numbers_pack(arena, &record.sketch, CLTAPE_SKETCH_FIELD_COUNT),
        record.fault,
    };
    struct cltape_value list = cltape_list(arena, CLTAPE_COUNT_OF(fields));
    if (list.count)
        memcpy(list.items, fields, sizeof fields);
    return list;
}
