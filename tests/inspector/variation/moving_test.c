/* How far each variation moves the results of a varied source on a driver. */
#include "tests/inspector/variation/vary.h"

#include <stdlib.h>

SUITE(moving);

enum {
    ITEMS = 256,
    FLAGS = 6,
    SEEDS = 4,
    ROUNDING = CLTAPE_VARY_ROUNDING,
    PRECISION = CLTAPE_VARY_PRECISION,
    FAR = INT32_MAX,
};

/* Each value of the expression must move by so many ULP under `flag`. Apart from the flags in
 * `also`, no other may move it at all. */
struct row {
    const char *expression;
    unsigned flag;
    long long least, most;
    unsigned also;
};

/* Runs the variation 0, and then all seeds of each flag. Returns the words of all runs. */
static const uint32_t *run_all(const char *scenario, const char *varied, size_t words)
{
    g_autoptr(GString) variations = g_string_new("0");
    for (unsigned i = 0; i < FLAGS * SEEDS; i++)
        g_string_append_printf(variations, ",%u",
                               1U << i / SEEDS | i % SEEDS << CLTAPE_VARIATION_SEED_SHIFT);
    write_file("varied.cl", varied);
    char *next =
        (char *)run_ok("varied_kernel %s varied.cl %zu %s", scenario, words, variations->str)->out;
    GArray *results = g_array_new(false, false, sizeof(uint32_t));
    for (; *next; next++)
        g_array_append_vals(results, &(uint32_t){(uint32_t)strtoul(next, &next, 10)}, 1);
    return fixture_own(g_array_free(results, false), g_free);
}

static const uint32_t *run_of(const uint32_t *results, size_t words, unsigned flag, unsigned seed)
{
    return results + words * (1 + (size_t)g_bit_nth_lsf(flag, -1) * SEEDS + seed);
}

static void check_row(const struct row *row, const uint32_t *results, size_t words)
{
    for (unsigned flag = 1; flag < 1U << FLAGS; flag <<= 1)
        for (size_t i = 0; i < ITEMS && !(flag & row->also); i++) {
            long long distance = 0;
            for (unsigned seed = 0; seed < SEEDS; seed++)
                distance = MAX(
                    distance, llabs((long long)run_of(results, words, flag, seed)[i] - results[i]));
            bool is_right = flag == row->flag
                                ? distance >= row->least && MIN(distance, FAR) <= row->most
                                : distance == 0;
            if (!is_right)
                cr_assert_fail("%s moves by %lld in item %zu with the flag %u", row->expression,
                               distance, i, flag);
        }
}

/* `n` is a small whole number, and `x` is between 1.25 and 1.5 and has its last bit set. */
static const char *source_of(const struct row *rows, size_t count, const char *beginning)
{
    GString *source = g_string_new(beginning);
    g_string_append(source, "uint i = get_global_id(0) - 256; float n = i + 1;"
                            "float x = as_float(0x3fa00001 | i * 0x9e3779b1 >> 11);\n");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(source, "out[%zu + i] = %s;\n", i * ITEMS, rows[i].expression);
    g_string_append(source, "}");
    return fixture_own(g_string_free(source, false), g_free);
}

static const uint32_t *check_rows(const struct row *rows, size_t count, const char *options)
{
    const char *source = source_of(rows, count,
                                   "float first_of(float a, float b) { return a; }"
                                   "kernel void compute(global float *out) {");
    const uint32_t *results = run_all("buffer", vary(source, options), count * ITEMS);
    for (size_t i = 0; i < count; i++)
        check_row(&rows[i], results + i * ITEMS, count * ITEMS);
    return results;
}

Test(moving, only_inexact_operations_move)
{
    static const struct row rows[] = {
        {"x * x", ROUNDING, 1, 4, 0},
        {"x + 4", ROUNDING, 1, 4, 0},
        {"x - 8", ROUNDING, 1, 4, 0},
        {"(n / 1 - n + 10) * 0.1f", ROUNDING, 1, 4, 0},
        {"as_float(0x3fc00002 + 4 * i) * 3", ROUNDING, 1, 4, 0}, /* a tie */
        {"((float4)(x, n, n, n) * x).x", ROUNDING, 1, 4, 0},
        {"as_float((uint)as_ulong((double)x / 0.7) >> 2)", ROUNDING, 0, 2, 0},
        {"n * 3 / 3", ROUNDING, 1, 5, 0},
        {"exp(x)", ROUNDING, 1, 6, 0},
        {"pow(x, x)", ROUNDING, 1, 32, 0},
        {"mad(x, x, -3.0f)", ROUNDING, 1, 64, 0},
        {"dot((float4)(x, x, x, 1), (float4)(1, -1, 1, 0))", ROUNDING, 1, 8, 0},
        {"cross((float4)(x), (float4)(x)).x", ROUNDING, 1, FAR, 0},
        {"first_of(1.7, x) - 1", ROUNDING, 1, 2, 0},
        {"native_sqrt(x)", PRECISION, 8, 16, ROUNDING},
        {.expression = "(int)(n * 0.5f)"},
        {.expression = "x + 0.0f"},
        {.expression = "n * n - n + x * 0"},
        {.expression = "x / 4 * 8"},
        {.expression = "(double)n * 3 / 3"},
        {.expression = "mad(n, 3.0f, n) + dot((float3)(n), (float3)(1, 2, 3))"},
        {.expression =
             "mix(n, 2 * n, 0.25f) + cross((float4)(n, 1, 2, 0), (float4)(3, n, n, 0)).y"},
        {.expression = "exp(n - n) + cos(n - n) + sin(n - n) + pow(x, n - n) + sqrt(n - n)"},
        {.expression = "fabs(x) - floor(x) * fmin(x, 1.0f)"},
        {"as_float(i + 1) * 0x1p100f", CLTAPE_VARY_SUBNORMALS, 1, FAR, 0},
        {"n * 0x1p-100f * 0x1p-40f", CLTAPE_VARY_SUBNORMALS, 1, FAR, 0},
        {"as_float(i + 1) > 0", CLTAPE_VARY_SUBNORMALS, 1, FAR, 0},
        {"n / (n - n)", CLTAPE_VARY_NON_FINITE, 1, FAR, 0},
        {"isnan(nan(i))", CLTAPE_VARY_NON_FINITE, 1, FAR, 0},
        {"max(nan(i), 1.0f)", CLTAPE_VARY_NON_FINITE, 1, FAR, 0},
    };
    const uint32_t *results = check_rows(rows, G_N_ELEMENTS(rows), "");

    /* The first row also shows that the variation 0 is the original, and that seeds mirror. */
    const size_t words = G_N_ELEMENTS(rows) * ITEMS;
    for (uint32_t i = 0; i < ITEMS; i++) {
        union {
            uint32_t bits;
            float value;
        } x = {0x3fa00001 | i * 0x9e3779b1 >> 11};
        x.value *= x.value;
        cr_assert(results[i] == x.bits && run_of(results, words, ROUNDING, 0)[i] - x.bits ==
                                              x.bits - run_of(results, words, ROUNDING, 1)[i]);
    }
}

Test(moving, relaxed_math_moves_further)
{
    static const struct row rows[] = {
        {"x * x", ROUNDING, 1, 4, 0},
        {"x - 1", PRECISION, 8, 32, 0},
        {.expression = "n + n - 1"},
        {"pow(x, x)", PRECISION, 4096, 8192, ROUNDING},
        {"exp(x)", PRECISION, 4, 24, ROUNDING},
        {"sin(x)", PRECISION, 4096, 8192, ROUNDING},
        {"fmin(nan(i), 1.0f)", CLTAPE_VARY_NON_FINITE, 1, FAR, 0},
    };
    check_rows(rows, G_N_ELEMENTS(rows), "-cl-fast-relaxed-math");
}

Test(moving, pixels_move_as_their_formats_and_samplers_allow)
{
    static const struct row rows[] = {
        {"read_imagef(bytes, (int2)(1 + i % 254, 0)).x", ROUNDING, 4, 4, 0},
        {.expression = "read_imagef(bytes, (int2)(i % 2 * 255, 0)).x"},
        {.expression = "sample(floats, nearest, n - 1)"},
        /* One step is 65793 ULP here, and the coordinate moves by up to a 256th of that. */
        {"sample(floats, linear, 200.25f)", PRECISION, 120, 260, ROUNDING},
        {"sample(bytes, linear, 200.25f)", PRECISION, 65000, 132000, ROUNDING},
        {.expression = "(write_imagef(written, (int2)(i, 0), i % 2 ? 0x1.98p-8f : 0x1.5p-8f), 0)"},
    };
    const char *source =
        source_of(rows, G_N_ELEMENTS(rows),
                  "constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST,"
                  "                   linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;"
                  "float sample(image2d_t image, sampler_t sampler, float x) {"
                  "    return read_imagef(image, sampler, (float2)(x, 0.5f)).x; }"
                  "kernel void compute(global float *out, image2d_t bytes, image2d_t floats,"
                  "                    write_only image2d_t written) {");
    const size_t pixels = G_N_ELEMENTS(rows) * ITEMS, words = pixels + ITEMS;
    const uint32_t *results = run_all("images", vary(source, ""), pixels);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        check_row(&rows[i], results + i * ITEMS, words);

    /* The written values are 1.31 and 1.59 steps, of which only the second may round either way. */
    for (size_t i = pixels; i < pixels + 2; i++)
        assert_number(run_of(results, words, CLTAPE_VARY_CONVERSIONS, 0)[i] % 256 +
                          run_of(results, words, CLTAPE_VARY_CONVERSIONS, 1)[i] % 256,
                      i % 2 ? 3 : 2);
}

Test(moving, work_items_trade_their_ids)
{
    const uint32_t *results = run_all(
        "buffer",
        vary("kernel void compute(global uint *out) {"
             "    local uint first; if (!get_local_id(0)) first = 0; barrier(CLK_LOCAL_MEM_FENCE);"
             "    uint i = get_global_id(0) - 256, same = get_group_id(0) * 16 + get_local_id(0);"
             "    out[i] = atomic_inc(&first) + (i == same ? 0 : 100); }",
             ""),
        ITEMS);
    const uint32_t *reversed = run_of(results, ITEMS, CLTAPE_VARY_ORDER, 0);
    const uint32_t *mixed = run_of(results, ITEMS, CLTAPE_VARY_ORDER, 2);
    unsigned turns = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        cr_assert(reversed[i] == results[ITEMS - 1 - i] && mixed[i] < 16);
        turns |= 1U << mixed[i];
    }
    assert_number(turns, 0xffff);
    cr_assert(memcmp(mixed, results, ITEMS * sizeof *mixed) != 0);
    cr_assert(memcmp(mixed, reversed, ITEMS * sizeof *mixed) != 0);
    cr_assert(memcmp(run_of(results, ITEMS, ROUNDING, 0), results, ITEMS * sizeof *mixed) == 0);
}
