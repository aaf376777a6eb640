#include "format/call/sketch.h"
#include "format/trace/records.h"

#include <criterion/criterion.h>
#include <fenv.h>
#include <glib.h>
#include <math.h>

enum {
    COUNT = 50001
};

static const struct cltape_memory buffer = {.size = COUNT * sizeof(float)};

static float sum_of(const struct cltape_sketch *sketch, const void *object, uint64_t tile)
{
    g_autofree uint8_t *bytes = g_malloc(cltape_sketch_size(sketch));
    float sum;
    cltape_sketch_make(sketch, object, NULL, bytes);
    memcpy(&sum, bytes + cltape_sketch_sum_at(sketch, tile), sizeof sum);
    return sum;
}

Test(sketch, guesses_the_type_of_undeclared_numbers)
{
    static float floats[COUNT];
    static double doubles[COUNT];
    static int32_t integers[COUNT];
    static uint8_t bytes[sizeof floats];
    for (int i = 0; i < COUNT; i++) {
        doubles[i] = sin(i);
        floats[i] = (float)doubles[i];
        integers[i] = 1000 - i;
    }
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * i / 7);
    cr_assert_eq(cltape_sketch_plan(&buffer, 0, (void *)floats).summand, CLTAPE_SUMMAND_FLOAT);
    cr_assert_eq(cltape_sketch_plan(&buffer, 0, (void *)doubles).summand, CLTAPE_SUMMAND_DOUBLE);
    cr_assert_eq(cltape_sketch_plan(&buffer, 0, (void *)integers).summand, CLTAPE_SUMMAND_INT);
    cr_assert_eq(cltape_sketch_plan(&buffer, 0, bytes).summand, CLTAPE_SUMMAND_UCHAR);
    cr_assert_eq(cltape_summand_named("half4*"), CLTAPE_SUMMAND_HALF);
    cr_assert_eq(cltape_summand_named("floating*"), CLTAPE_SUMMAND_UNKNOWN);
}

Test(sketch, sums_cover_the_last_byte_and_show_an_exchange)
{
    static float numbers[COUNT] = {1, 2};
    struct cltape_sketch sketch = cltape_sketch_plan(&buffer, 0, (void *)numbers);
    uint64_t last = cltape_sketch_tiles(&sketch) - 1;
    cr_assert_eq(sum_of(&sketch, numbers, 0), 1 + 2 * (1 + 167.0f / 256));
    cr_assert_eq(sum_of(&sketch, numbers, last), 0);
    numbers[0] = 2;
    numbers[1] = numbers[COUNT - 1] = 1;
    cr_assert_eq(sum_of(&sketch, numbers, 0), 2 + (1 + 167.0f / 256));
    cr_assert_gt(sum_of(&sketch, numbers, last), 0);
}

Test(sketch, summing_raises_nothing_that_a_program_may_trap)
{
    static uint32_t words[COUNT] = {0x7f800001, 0x7f7fffff, 0x7f7fffff, 1, 0xff800000};
    struct cltape_sketch sketch = cltape_sketch_plan(&buffer, CLTAPE_SUMMAND_FLOAT, (void *)words);
    feclearexcept(FE_ALL_EXCEPT);
    cr_assert_lt(sum_of(&sketch, words, 0), 0);
    cr_assert_not(fetestexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW));
}

Test(sketch, a_nan_shows_in_a_sum_and_hides_no_other_error)
{
    static float numbers[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        numbers[i] = 1;
    struct cltape_sketch sketch =
        cltape_sketch_plan(&buffer, CLTAPE_SUMMAND_FLOAT, (void *)numbers);
    float right = sum_of(&sketch, numbers, 0);
    numbers[9] = NAN;
    float with_nan = sum_of(&sketch, numbers, 0);
    cr_assert_lt(with_nan, right - 8);
    numbers[10] = 3;
    cr_assert_gt(sum_of(&sketch, numbers, 0), with_nan + 1);
}

Test(sketch, a_record_must_fit_its_sketch)
{
    static const uint8_t data[48];
    static const struct {
        struct cltape_sketch sketch;
        bool is_valid;
    } cases[] = {
        {{0, 0, 0}, true},
        {{70, 32, CLTAPE_SUMMAND_INT}, true},
        {{96, 32, CLTAPE_SUMMAND_INT}, false},
        {{16, 8, CLTAPE_SUMMAND_INT}, false},
        {{70, 32, CLTAPE_SUMMAND_COUNT}, false},
    };
    struct cltape_arena arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct cltape_deep_record record = {1, cltape_id_make(CLTAPE_MEM, 1),
                                            .data = cltape_bytes(data, sizeof data),
                                            .sketch = cases[i].sketch};
        struct cltape_value fields = cltape_deep_fields(&arena, record);
        cr_assert_eq(cltape_check_fields(CLTAPE_RECORD_DEEP, &fields), cases[i].is_valid);
        record.mask = cltape_bytes(data, 1);
        fields = cltape_deep_fields(&arena, record);
        cr_assert_not(cltape_check_fields(CLTAPE_RECORD_DEEP, &fields));
    }
    cltape_arena_release(&arena);
}
