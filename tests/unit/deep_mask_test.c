#include "replayer/result/deep.h"

#include <criterion/criterion.h>

enum {
    COUNT = 6,
    FILL = 0x7f7f7f7f,
};

typedef uint32_t words[COUNT];

static void expect_mask(const words zeroed, const words filled, const char *expected)
{
    g_autoptr(GBytes) first = g_bytes_new(zeroed, sizeof(words)),
                      second = g_bytes_new(filled, sizeof(words));
    g_autoptr(GBytes) mask = cltape_deep_mask((GBytes *[]){first, second}, 2);
    char marks[COUNT + 1] = "......";
    for (size_t i = 0; mask && i < COUNT; i++)
        marks[i] = ((const uint32_t *)g_bytes_get_data(mask, NULL))[i] ? 'x' : '.';
    cr_expect_str_eq(marks, expected);
}

Test(deep_mask, has_the_words_that_follow_the_fill)
{
    expect_mask((words){1, 2, 3, 4, 0, 0}, (words){1, 9, 3, 4, FILL, FILL}, ".x..xx");
}

Test(deep_mask, lacks_the_items_of_a_list_that_change_places)
{
    expect_mask((words){1, 0, 3, 4, 0, 0}, (words){3, 4, 1, 0, FILL, FILL}, "....xx");
    expect_mask((words){1, 0, 3, 4, 0, 0}, (words){3, 5, 1, 0, FILL, FILL}, "xxxxxx");
}
