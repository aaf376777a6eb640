/* The helpers of a varied source. Each paragraph defines one, and is copied for each type that a
 * program uses it with. helpers.c lists the placeholders, which begin with a dollar sign.
 *
 * `v` is the cltape_variation, and `s` is that with a number for the place of the call mixed into
 * its seed. The noise is a hash of `s` and the value, so equal computations stay equal. The lowest
 * bit of the seed is left out of the hash, and turns all noise around.
 *
 * Any driver must take this, so it is OpenCL C 1.1. Integers are cast, since a vector of shorts
 * does not mix with an int. CLTAPE_SHARED asks for one copy of a helper, to save compile time. */

/* The top bit gives a direction, and the next ones a distance. */
CLTAPE_INLINE $U cltape_hash_$T($T x, uint s)
{
    $U hash = (as_$U(x) ^ ($U)((s >> CLTAPE_PAIR_SHIFT) * 0x9e3779b1u >> 7)) * $MULTIPLIER;
    return s & CLTAPE_MIRRORED ? hash ^ $SIGN : hash;
}

/* Moves a number by at least one ULP and up to `most`, but not to or from 0 or infinity. */
CLTAPE_INLINE $T cltape_round_$T($T x, $U most, uint s)
{
    $U bits = as_$U(x), size = bits & ~$SIGN, hash = cltape_hash_$T(x, s);
    $U ulps = (most * ((hash >> ($BITS - 4) & ($U)7) + ($U)1) + ($U)7) >> 3;
    $U moved = hash < $SIGN ? bits + ulps : bits - ulps;
    return size > most && size < $INFINITY - most ? as_$T(moved) : x;
}

/* Moves a number by between a half and the whole of `most`. With every other pair of seeds, the
 * direction is the same for all values, since a real error does not average out. */
CLTAPE_SHARED $T cltape_shift_$T($T x, $T most, uint s)
{
    $U hash = cltape_hash_$T(x, s);
    $U sign = (s & CLTAPE_UNBIASED ? hash : cltape_hash_$T(1, s)) & $SIGN;
    $U fraction = (hash & ~$SIGN) >> ($BITS - 1 - $FRACTION);
    $T moved = x + most * as_$T(($U)(sign | (as_$U(($T)1) - $SMALLEST) | fraction));
    return most > 0 && (as_$U(moved) & ~$SIGN) < $INFINITY ? moved : x;
}

/* Gives the size of one ULP of a normal number. */
CLTAPE_INLINE $T cltape_ulp_$T($T x)
{
    return as_$T(($U)(as_$U(x) & $INFINITY)) * $EPSILON;
}

/* Is not 0 if `product`, which is a * b, was rounded. These are the bits of the significands'
 * product that have no room, which are one more if that product has reached 2. */
CLTAPE_INLINE $U cltape_lost_$T($T a, $T b, $T product)
{
    $U fraction = $SMALLEST - ($U)1, least = min(as_$U(a) & fraction, as_$U(b) & fraction);
    $U lost = (as_$U(product) & fraction) < least ? fraction | $SMALLEST : fraction;
    return ($WIDE)(as_$U(a) | $SMALLEST) * ($WIDE)(as_$U(b) | $SMALLEST) & lost;
}

/* A subnormal number becomes 0, or with the mirrored seed the smallest normal number. So it moves
 * whether or not this device flushes it. Infinity and NaN become large numbers. */
CLTAPE_SHARED $T cltape_special_$T($T x, uint s)
{
    $U sign = as_$U(x) & $SIGN, size = as_$U(x) & ~$SIGN;
    if (s & CLTAPE_SUBNORMALS) {
        $U other = s & CLTAPE_MIRRORED ? sign | $SMALLEST : sign;
        x = size != ($U)0 && size < $SMALLEST ? as_$T(other) : x;
    }
    if (s & CLTAPE_NON_FINITE)
        x = size >= $INFINITY ? ($T)(s & CLTAPE_MIRRORED ? -$LARGE : $LARGE) : x;
    return x;
}

CLTAPE_INLINE $T cltape_operand_$T($T x, uint s)
{
    return s & CLTAPE_SPECIAL ? cltape_special_$T(x, s) : x;
}

/* This is for the operands of min and max, which may do anything with an infinity or a NaN. */
CLTAPE_INLINE $T cltape_finite_$T($T x, uint s)
{
    return cltape_operand_$T(x, s);
}

/* A literal such as 0.1 is a float on a device without doubles. */
CLTAPE_INLINE $T cltape_literal_$T($T x, uint s)
{
    return cltape_round_$T(x, ($U)(s & CLTAPE_ROUNDING ? 1 : 0), s);
}

/* `least` has the bits of what a result of 0 stands for: 1 if it has underflowed, or else 0. */
CLTAPE_INLINE $T cltape_result_$T($T r, $U ulps, $U least, uint s)
{
    r = cltape_round_$T(r, s & CLTAPE_ROUNDING ? ulps : ($U)0, s);
    if (!(s & CLTAPE_SPECIAL))
        return r;
    if (s & CLTAPE_SUBNORMALS)
        r = r == 0 ? as_$T(($U)(as_$U(r) | least)) : r;
    return cltape_special_$T(r, s);
}

/* `r` comes from a native root or quotient. One that is worse than any estimate is not corrected. */
CLTAPE_INLINE $T cltape_estimate_$T($T r, $T precise, uint s)
{
    if (s & CLTAPE_CORRECTED)
        r = fabs(r - precise) <= cltape_ulp_$T(precise) * 8192 ? precise : r;
    $T most = cltape_ulp_$T(r) * (s & CLTAPE_ESTIMATES ? 8192 : 16);
    return s & CLTAPE_PRECISION ? cltape_shift_$T(r, most, s) : r;
}

/* This is the helper for each row of accuracy.c. */
CLTAPE_SHARED $R cltape_$F_$NAME($PARAMETERS, uint s)
{
    $OPERANDS
    $R r = $VALUE;
    $RU ulps = $EXACT ? ($RU)0 : ($RU)$ULPS, least = $NONZERO ? ($RU)1 : ($RU)0;
    $RELAXED
    return cltape_result_$R(r, ulps, least, s);
}

/* The next functions are computed step by step. They can cancel inside, so their error goes by the
 * size of their terms, and exact results stay. No variation calls the driver's own function, whose
 * fault would then look like noise. */
CLTAPE_INLINE $T cltape_sincos_$NAME($T a, $SPACE $T *cosine, uint s)
{
    *cosine = cltape_cos_$T(a, s);
    return cltape_sin_$T(a, s);
}

CLTAPE_SHARED $T cltape_mad_$T($T a, $T b, $T c, uint s)
{
    return cltape_add_$T(cltape_mul_$T(a, b, s), c, s);
}

CLTAPE_INLINE $T cltape_fma_$T($T a, $T b, $T c, uint s)
{
    return cltape_mad_$T(a, b, c, s);
}

/* Drivers use either formula, and each is exact where the other is not. */
CLTAPE_SHARED $T cltape_mix_$T($T a, $T b, $T c, uint s)
{
    $T first = a, second = cltape_sub_$T(b, a, s);
    if (s & CLTAPE_UNBIASED) {
        first = cltape_mul_$T(a, 1 - c, s);
        second = b;
    }
    return cltape_add_$T(first, cltape_mul_$T(second, c, s), s);
}

/* Drivers add the terms in any order. That is always exact only if no term has bits that the
 * largest sum has no room for. */
CLTAPE_SHARED $S cltape_dot_$T($T a, $T b, uint s)
{
    union { $T all; $S each[$WIDTH]; } terms = {cltape_mul_$T(a, b, s)};
    $S sum = terms.each[0], size = fabs(sum), most = 0;
    for (int i = 1; i < $WIDTH; i++) {
        sum = cltape_add_$S(sum, terms.each[i], s);
        size += fabs(terms.each[i]);
    }
    $S ulp = cltape_ulp_$S(size);
    for (int i = 0; i < $WIDTH; i++)
        most = rint(terms.each[i] / ulp) * ulp != terms.each[i] ? 2 * ulp : most;
    return s & CLTAPE_ROUNDING ? cltape_shift_$S(sum, most, s) : sum;
}

/* Equal products need not cancel on a device that fuses one of them, so they get opposite noise. */
CLTAPE_SHARED $T cltape_cross_$T($T a, $T b, uint s)
{
    $T r = 0;
    r.xyz = cltape_sub_$S3(cltape_mul_$S3(a.yzx, b.zxy, s),
                           cltape_mul_$S3(a.zxy, b.yzx, s & CLTAPE_ROUNDING ? s ^ CLTAPE_MIRRORED : s), s);
    return r;
}

/* A sum or a product over a group may be formed in any order. Both its terms and its result pass
 * through this. Small whole numbers stay, since they give the same in any order. */
CLTAPE_SHARED $T cltape_collective_$T($T x, uint s)
{
    $U ulps = x == rint(x) && fabs(x) < 1 / $EPSILON ? ($U)0 : ($U)8;
    return cltape_result_$T(x, ulps, ($U)0, s);
}

/* Gives the distance between two values of a normalised channel type, and 0 for other types. */
CLTAPE_INLINE float cltape_channel_step(int type)
{
    return type == CLK_FLOAT || type == CLK_HALF_FLOAT                    ? 0.0f
           : type == CLK_UNORM_INT8                                       ? 1 / 255.0f
           : type == CLK_SNORM_INT8                                       ? 1 / 127.0f
           : type == CLK_UNORM_INT16                                      ? 1 / 65535.0f
           : type == CLK_SNORM_INT16                                      ? 1 / 32767.0f
           : type == CLK_UNORM_SHORT_565 || type == CLK_UNORM_SHORT_555 ? 1 / 31.0f
                                                                          : 1 / 1023.0f;
}

/* GPUs filter with weights of 8 bits. `size` is the image's, and 0 for the index of an array. */
CLTAPE_INLINE $T cltape_coordinate_$T($T x, $T size, uint sampler, uint s)
{
    if (!(s & CLTAPE_PRECISION && sampler & CLTAPE_LINEAR))
        return x;
    $T texel = size == 0 ? size : sampler & CLTAPE_NORMALISED ? 1 / size : ($T)1;
    return cltape_shift_$T(x, texel / 256, s);
}

/* A device converts a channel alike wherever it is read, so with half of the seeds all reads err in
 * one direction, by more than the next operation takes back: programs truncate 255 * pixel. Some
 * devices round a filtered value to the image's own type. */
CLTAPE_SHARED $T cltape_read_$T($T x, int type, uint sampler, uint s)
{
    $S step = cltape_channel_step(type);
    $U ulps = x == 0 || fabs(x) == 1 ? ($U)0 : ($U)(step > 0 && s & CLTAPE_ROUNDING ? 4 : 0);
    if (!(sampler & CLTAPE_LINEAR) && s & CLTAPE_UNBIASED)
        return cltape_round_$T(x, ulps >> 1, s);
    if (!(sampler & CLTAPE_LINEAR))
        return as_$T(($U)(s & CLTAPE_MIRRORED ? as_$U(x) - ulps : as_$U(x) + ulps));
    if (s & CLTAPE_PRECISION)
        x = cltape_shift_$T(x, type == CLK_HALF_FLOAT ? fabs(x) / 1024 : ($T)(2 * step), s);
    return cltape_result_$T(x, ($U)4, ($U)0, s);
}

/* Moves a value so near to the channel value that it should get, that any right device gives that.
 * NVIDIA's GPUs keep only four bits below a step, and then round ties towards 0. */
CLTAPE_INLINE $T cltape_corrected_pixel_$T($T x, float step, uint s)
{
    float steps = rint(1 / step), levels = steps + 1;
    $T size = fabs(x), wanted = rint(size * steps);
    if (s & CLTAPE_TRUNCATED) {
        $T sixteenths = floor(size * 16 * levels);
        wanted = floor((sixteenths + 7 - floor(sixteenths / levels)) / 16);
        size = sixteenths / (16 * levels);
    }
    size += clamp(wanted * step - size, -step / 10, step / 10);
    return fabs(x) < 1 ? copysign(size, x) : x;
}

/* A half may be rounded to the nearest or towards 0. A normalised channel may be off by 0.6 steps,
 * of which rounding takes 0.5. */
CLTAPE_SHARED $T cltape_write_$T($T x, int type, uint s)
{
    if (type == CLK_FLOAT)
        return x;
    float step = cltape_channel_step(type);
    $T distance = s & CLTAPE_CONVERSIONS ? step / 10 : 0.0f;
    if (type == CLK_HALF_FLOAT && s & CLTAPE_ROUNDING) {
        $T spacing = fmax(cltape_ulp_$T(x) * 8192, 0x1p-24f), steps = x / spacing;
        distance = fabs(steps - rint(steps)) > 0x1p-14f ? spacing / 2 : ($T)0;
    }
    $T moved = cltape_hash_$T(s & CLTAPE_UNBIASED ? x : ($T)1, s) < $SIGN ? x + distance : x - distance;
    x = distance > 0 ? moved : cltape_round_$T(x, ($U)(s & CLTAPE_ROUNDING && step > 0 ? 2 : 0), s);
    return s & CLTAPE_CORRECTED && step > 0 ? cltape_corrected_pixel_$T(x, step, s) : x;
}

/* Permutes the numbers below `count`. The first pair of seeds reverses them, and the others
 * multiply them by a prime that is larger than any count. */
CLTAPE_SHARED uint cltape_permute(uint id, uint count, uint v)
{
    uint pair = (v & 0xffff) >> CLTAPE_PAIR_SHIFT;
    ulong prime = pair % 3 == 0 ? 2654435761u : pair % 3 == 1 ? 2246822519u : 3266489917u;
    return pair ? (id * prime + (pair * 0x9e3779b1u >> 8)) % count : count - 1 - id;
}

/* A last group that is smaller than the others keeps its id. */
CLTAPE_INLINE size_t cltape_get_group_id(uint d, uint v)
{
    size_t id = get_group_id(d), groups = get_num_groups(d);
    bool is_smaller = id == groups - 1 && groups * get_local_size(d) != get_global_size(d);
    if (!(v & CLTAPE_ORDER) || is_smaller)
        return id;
    return cltape_permute(id, get_global_size(d) / get_local_size(d), v);
}

CLTAPE_INLINE size_t cltape_get_local_id(uint d, uint v)
{
    size_t id = get_local_id(d);
    return v & CLTAPE_LOCAL_ORDER ? cltape_permute(id, get_local_size(d), v) : id;
}

CLTAPE_INLINE size_t cltape_get_global_id(uint d, uint v)
{
    return get_global_id(d) + (cltape_get_group_id(d, v) - get_group_id(d)) * get_local_size(d) +
           (cltape_get_local_id(d, v) - get_local_id(d));
}

CLTAPE_INLINE size_t cltape_get_local_linear_id(uint v)
{
    size_t row = cltape_get_local_id(2, v) * get_local_size(1) + cltape_get_local_id(1, v);
    return row * get_local_size(0) + cltape_get_local_id(0, v);
}

CLTAPE_INLINE size_t cltape_get_global_linear_id(uint v)
{
    size_t row = (cltape_get_global_id(2, v) - get_global_offset(2)) * get_global_size(1) +
                 (cltape_get_global_id(1, v) - get_global_offset(1));
    return row * get_global_size(0) + (cltape_get_global_id(0, v) - get_global_offset(0));
}
