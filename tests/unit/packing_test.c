/* Filters, the dictionary of chunks, and telling readable memory. */
#include "format/base/dictionary.h"
#include "format/trace/filter.h"
#include "recorder/capture/core/thread.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

Test(packing, every_filter_is_undone_at_every_length)
{
    uint64_t plain[40], filtered[G_N_ELEMENTS(plain)], undone[G_N_ELEMENTS(plain)];
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        plain[i] = cltape_hash(&i, sizeof i).low;
    for (unsigned filter = 1; cltape_filter_is_valid(filter); filter++) {
        for (size_t size = 8; size <= sizeof plain; size += 8) {
            cltape_filter_apply(filter, plain, filtered, size);
            cltape_filter_undo(filter, filtered, undone, size);
            cr_assert_arr_eq(undone, plain, size, "filter %u, %zu bytes", filter, size);
        }
    }
}

Test(packing, a_filter_is_as_the_format_describes)
{
    _Alignas(8) const uint16_t ramp[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10};
    _Alignas(8) uint8_t planes[sizeof ramp];
    cltape_filter_apply(CLTAPE_FILTER(1, 1, 2), ramp, planes, sizeof ramp);
    cr_assert_arr_eq(planes,
                     "\x80\x81\x82\x83\x84\x85\x86\x87\x80\x80\x80\x7f"
                     "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80",
                     sizeof planes);
}

Test(packing, the_dictionary_forgets_old_chunks_and_never_misnames_one)
{
    const uint64_t count = 2500000;
    struct cltape_dictionary *dictionary = cltape_dictionary_create(0);
    uint64_t number, found = 0;
    for (uint64_t i = 0; i < count; i++)
        cltape_dictionary_add(dictionary, cltape_hash(&i, sizeof i));
    for (uint64_t i = 0; i < count; i++) {
        if (!cltape_dictionary_find(dictionary, cltape_hash(&i, sizeof i), &number))
            continue;
        found++;
        if (number != i)
            cr_assert_fail("chunk %zu went by %zu", (size_t)i, (size_t)number);
    }
    cr_assert(found > 1000000 && found <= 1 << 20);
    free(dictionary);
}

Test(packing, one_bad_page_makes_a_large_range_unreadable)
{
    const size_t size = 256 << 20, page = 4096;
    uint8_t *memory = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(cltape_can_read((uintptr_t)memory, size));
    mprotect(memory + size / 2, page, PROT_NONE);
    cr_assert_not(cltape_can_read((uintptr_t)memory, size));
    munmap(memory + size / 2, page);
    cr_assert_not(cltape_can_read((uintptr_t)memory, size));

    int file = memfd_create("short", 0);
    cr_assert_eq(ftruncate(file, (off_t)(size - page)), 0);
    memory = mmap(memory, size, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0);
    cr_assert(cltape_can_read((uintptr_t)memory, size - page));
    cr_assert_not(cltape_can_read((uintptr_t)memory, size));
}
