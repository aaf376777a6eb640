/* A run's log, and what its reader makes of one that a driver has damaged. */
#include "replayer/result/log.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

static struct cltape_error error;

static struct cltape_log *new_log(void)
{
    struct cltape_log *log = cltape_log_create(&error);
    cr_assert(log, "%s", error.message);
    return log;
}

static void append(struct cltape_log *log, enum cltape_log_kind kind, uint64_t key,
                   const char *text)
{
    cr_assert(cltape_log_append(log->writer, kind, key, text, strlen(text), &error));
}

static bool holds(const struct cltape_log *log, enum cltape_log_kind kind, uint64_t key,
                  const char *text)
{
    g_autoptr(GBytes) expected = g_bytes_new_static(text, strlen(text));
    GBytes *found = cltape_log_find(log, kind, key);
    return found && g_bytes_equal(found, expected);
}

Test(log, entries_come_in_the_order_of_their_keys_and_the_first_of_a_key_counts)
{
    g_autoptr(cltape_log) log = new_log();
    append(log, CLTAPE_LOG_OUTPUT, 7, "seven");
    append(log, CLTAPE_LOG_OUTPUT, 3, "three");
    append(log, CLTAPE_LOG_TYPES, 3, "");
    append(log, CLTAPE_LOG_OUTPUT, 3, "again");
    cr_assert(cltape_log_load(log, &error));
    cr_assert_eq(cltape_log_count(log, CLTAPE_LOG_OUTPUT), 2);
    cr_assert_eq(cltape_log_at(log, CLTAPE_LOG_OUTPUT, 0).key, 3);
    cr_assert(holds(log, CLTAPE_LOG_OUTPUT, 3, "three"));
    cr_assert(holds(log, CLTAPE_LOG_OUTPUT, 7, "seven"));
    cr_assert(holds(log, CLTAPE_LOG_TYPES, 3, ""));
    cr_assert_null(cltape_log_find(log, CLTAPE_LOG_OUTPUT, 5));
    cr_assert_null(cltape_log_find(log, CLTAPE_LOG_BINARY, 3));
    cr_assert_null(cltape_log_find(NULL, CLTAPE_LOG_OUTPUT, 3));
}

Test(log, a_structure_of_another_size_is_not_copied)
{
    g_autoptr(cltape_log) log = new_log();
    append(log, CLTAPE_LOG_UNREAD, 1, "four");
    cr_assert(cltape_log_load(log, &error));
    char bytes[5] = "";
    cr_assert_not(cltape_log_copy(log, CLTAPE_LOG_UNREAD, 1, bytes, 5));
    cr_assert(cltape_log_copy(log, CLTAPE_LOG_UNREAD, 1, bytes, 4));
    cr_assert_str_eq(bytes, "four");
}

Test(log, a_damaged_entry_ends_it_and_those_before_stay)
{
    const uint64_t headers[][3] = {
        {CLTAPE_LOG_KIND_COUNT, 2, 0},
        {CLTAPE_LOG_OUTPUT, 2, 1000},
        {CLTAPE_LOG_OUTPUT, 2, UINT64_MAX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        g_autoptr(cltape_log) log = new_log();
        append(log, CLTAPE_LOG_OUTPUT, 1, "whole");
        cr_assert_eq(write(log->writer, headers[i], sizeof headers[i]), sizeof headers[i]);
        append(log, CLTAPE_LOG_OUTPUT, 3, "lost");
        cr_assert(cltape_log_load(log, &error));
        cr_assert_eq(cltape_log_count(log, CLTAPE_LOG_OUTPUT), 1);
        cr_assert(holds(log, CLTAPE_LOG_OUTPUT, 1, "whole"));
    }
}

Test(log, a_later_run_can_read_it_but_not_change_it)
{
    g_autoptr(cltape_log) log = new_log();
    append(log, CLTAPE_LOG_ERRORS, 0, "a");
    cr_assert(cltape_log_load(log, &error));
    g_autoptr(cltape_log) input = cltape_log_open(dup(log->reader), &error);
    cr_assert(holds(input, CLTAPE_LOG_ERRORS, 0, "a"));
    cr_assert_not(cltape_log_append(log->reader, CLTAPE_LOG_ERRORS, 1, "b", 1, &error));
    cr_assert_neq(ftruncate(log->reader, 0), 0);
}

/* Two drivers may lay out one output differently, and so cut it into other pieces. */
Test(log, a_range_is_read_across_entries_and_gaps)
{
    g_autoptr(cltape_log) log = new_log();
    append(log, CLTAPE_LOG_ERRORS, 2, "abc");
    append(log, CLTAPE_LOG_ERRORS, 5, "d");
    append(log, CLTAPE_LOG_ERRORS, 8, "efg");
    append(log, CLTAPE_LOG_ERRORS, UINT64_MAX, "far");
    cr_assert(cltape_log_load(log, &error));
    const char all[] = "\0\0abcd\0\0efg\0";
    for (size_t begin = 0; begin < sizeof all; begin++) {
        for (size_t end = begin + 1; end <= sizeof all; end++) {
            g_autofree uint8_t *range = memset(g_malloc(end - begin), 0xff, end - begin);
            cltape_log_copy_range(log, CLTAPE_LOG_ERRORS, begin, range, end - begin);
            cr_assert_arr_eq(range, all + begin, end - begin);
        }
    }
}

static bool parses(struct cltape_layout layout, size_t size, struct cltape_output_copy *copy)
{
    static struct {
        struct cltape_output_label label;
        uint8_t bytes[16];
    } entry;
    entry.label.layout = layout;
    g_autoptr(GBytes) bytes = g_bytes_new_static(&entry, sizeof entry.label + size);
    return cltape_output_copy_parse(bytes, copy);
}

Test(log, an_output_must_fit_its_label)
{
    struct cltape_output_copy copy;
    cr_assert(parses(cltape_layout_linear(100, 4), 4, &copy));
    cr_assert_null(copy.expected);
    cr_assert(parses(cltape_layout_linear(100, 4), 8, &copy));
    cr_assert_eq(copy.expected, copy.actual + 4);
    cr_assert_not(parses(cltape_layout_linear(100, 4), 3, &copy));
    cr_assert_not(parses(cltape_layout_linear(100, 4), 12, &copy));
    cr_assert_not(parses(cltape_layout_linear(0, UINT64_C(1) << 63), 0, &copy));
    cr_assert_not(cltape_output_copy_parse(NULL, &copy));
}
