/* Making, reading and checking text. */
#pragma once

#include <criterion/criterion.h>
#include <glib.h>
#include <stdarg.h>
#include <string.h>

const char *text(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *text_from_list(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

/* Sets `result` to the text that a variadic function's last parameters describe. */
#define FORMAT_ARGUMENTS(result, format)                \
    do {                                                \
        va_list arguments;                              \
        va_start(arguments, format);                    \
        (result) = text_from_list((format), arguments); \
        va_end(arguments);                              \
    } while (0)

size_t count_occurrences(const char *whole, const char *part);

const char *read_file(const char *path);
void write_file(const char *path, const char *contents);
bool file_exists(const char *path);
size_t file_size(const char *path);

/* The assertions below call these, with their place in the test. */
#define HERE __FILE__ ":" G_STRINGIFY(__LINE__)
void check_contains(const char *place, const char *whole, const char *part, bool wanted);
void check_matches(const char *place, const char *whole, const char *pattern);
void check_same_text(const char *place, const char *actual, const char *expected);
void check_same_number(const char *place, long long actual, long long expected);

#define assert_contains(whole, part) check_contains(HERE, whole, part, true)
#define assert_lacks(whole, part) check_contains(HERE, whole, part, false)
#define assert_text(actual, expected) check_same_text(HERE, actual, expected)
#define assert_number(actual, expected) \
    check_same_number(HERE, (long long)(actual), (long long)(expected))

/* `pattern` is a regular expression in which ^ and $ match at each line. */
#define assert_matches(whole, pattern) check_matches(HERE, whole, pattern)
