#include "tests/harness/text.h"

#include "tests/harness/fixture.h"

#include <sys/stat.h>

const char *text_from_list(const char *format, va_list arguments)
{
    return fixture_own(g_strdup_vprintf(format, arguments), g_free);
}

const char *text(const char *format, ...)
{
    const char *result;
    FORMAT_ARGUMENTS(result, format);
    return result;
}

size_t count_occurrences(const char *whole, const char *part)
{
    size_t count = 0;
    for (const char *at = strstr(whole, part); at; at = strstr(at + strlen(part), part))
        count++;
    return count;
}

const char *read_file(const char *path)
{
    char *contents = NULL;
    cr_assert(g_file_get_contents(path, &contents, NULL, NULL), "cannot read %s", path);
    return fixture_own(contents, g_free);
}

void write_file(const char *path, const char *contents)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    cr_assert(g_file_set_contents(path, contents, -1, NULL), "cannot write %s", path);
}

bool file_exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

size_t file_size(const char *path)
{
    struct stat status;
    cr_assert_eq(stat(path, &status), 0, "%s does not exist", path);
    return (size_t)status.st_size;
}

/* Criterion's messages must be valid UTF-8. */
static const char *printable(const char *whole)
{
    return fixture_own(g_utf8_make_valid(whole, -1), g_free);
}

void check_contains(const char *place, const char *whole, const char *part, bool wanted)
{
    cr_assert((strstr(whole, part) != NULL) == wanted, "%s: %s \"%s\" in:\n%s", place,
              wanted ? "expected" : "did not expect", printable(part), printable(whole));
}

void check_matches(const char *place, const char *whole, const char *pattern)
{
    cr_assert(g_regex_match_simple(pattern, printable(whole), G_REGEX_MULTILINE, 0),
              "%s: expected /%s/ in:\n%s", place, pattern, printable(whole));
}

void check_same_text(const char *place, const char *actual, const char *expected)
{
    cr_assert(strcmp(actual, expected) == 0, "%s: expected \"%s\", got \"%s\"", place,
              printable(expected), printable(actual));
}

void check_same_number(const char *place, long long actual, long long expected)
{
    cr_assert(actual == expected, "%s: expected %lld, got %lld", place, expected, actual);
}
