/* How a piece is cut into fields, and where its pointers may be. */
#include "replayer/compare/piece.h"
#include "replayer/engine/memory/addresses.h"

#include <criterion/criterion.h>

static const char uchar_then_float[] = {CLTAPE_UCHAR,   CLTAPE_PADDING, CLTAPE_PADDING,
                                        CLTAPE_PADDING, CLTAPE_FLOAT,   '\0'};

static void expect_fields(const struct cltape_writer *writer, uint64_t position, size_t size,
                          const char *expected)
{
    struct cltape_piece piece = {.size = size, .writer = writer, .position = position};
    g_autoptr(GString) names = g_string_new(NULL);
    for (struct cltape_field field = {0}; cltape_piece_next_field(&piece, &field);)
        g_string_append_printf(names, "%.1s", cltape_elements[field.element].name);
    cr_expect_str_eq(names->str, expected);
}

/* The letters stand for uchar, padding, float and an untyped byte. */
Test(piece, an_element_that_is_cut_off_is_untyped_bytes)
{
    const struct cltape_writer *writer = cltape_writer_get("k", uchar_then_float, 0);
    expect_fields(writer, 0, 16, "upppfupppf");
    expect_fields(writer, 6, 9, "bbupppbbb");
    expect_fields(writer, 5, 2, "bb");
}

Test(piece, a_shape_follows_its_bytes_when_they_are_copied)
{
    const struct cltape_writer *writer = cltape_writer_get("k", uchar_then_float, 11);
    expect_fields(writer, 3, 8, "upppf");
    expect_fields(cltape_writer_moved(writer, 3, 100), 100, 8, "upppf");
    cr_expect_eq(cltape_writer_moved(writer, 3, 19), writer);
}

Test(piece, pointers_are_aligned_in_host_memory_or_in_the_object)
{
    struct cltape_words words[2];
    struct cltape_piece piece = {.address = 0x1003, .offset = 3, .size = 21};
    cr_assert_eq(cltape_piece_pointer_words(&piece, words), 1);
    cr_expect(words[0].index == 5 && words[0].count == 2);
    piece.offset = 1;
    cr_assert_eq(cltape_piece_pointer_words(&piece, words), 2);
    cr_expect(words[1].index == 7 && words[1].count == 1);
    piece.size = 4;
    cltape_piece_pointer_words(&piece, words);
    cr_expect(words[0].index <= 4 && words[0].count == 0 && words[1].count == 0);
}

Test(piece, a_pointer_is_as_recorded_only_at_the_same_offset_of_the_same_allocation)
{
    static struct cltape_addresses addresses;
    static uint8_t memory[2][128];
    cltape_addresses_init(&addresses, NULL);
    cltape_addresses_allocate(&addresses, 1, 0x1000, 64, memory[0]);
    cltape_addresses_allocate(&addresses, 2, 0x2000, 64, memory[1]);
    uint64_t first = (uintptr_t)memory[0], second = (uintptr_t)memory[1];
    cr_expect_eq(cltape_addresses_as_recorded(&addresses, 0x1008, first + 8), 0x1008);
    cr_expect_eq(cltape_addresses_as_recorded(&addresses, 0x1040, first + 64), 0x1040);
    cr_expect_neq(cltape_addresses_as_recorded(&addresses, 0x1008, first + 16), 0x1008);
    cr_expect_neq(cltape_addresses_as_recorded(&addresses, 0x1008, second + 8), 0x1008);
}
