#include "tests/unit/includes/fixture.h"

#include "format/base/arena.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FILES = 256
};

char test_folder[] = "/tmp/cltape-includes-XXXXXX";
static struct cltape_arena arena;
static struct named_text written[MAX_FILES];
static size_t written_count;

static char *finish(struct cltape_buffer *buffer)
{
    char *text = cltape_arena_copy(&arena, buffer->data, buffer->size);
    cltape_buffer_release(buffer);
    return text;
}

char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int size = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    char *kept = cltape_arena_copy(&arena, text, (size_t)size);
    free(text);
    return kept;
}

char *repeat(const char *text, size_t count)
{
    struct cltape_buffer buffer = {0};
    while (count-- > 0)
        cltape_buffer_append(&buffer, text, strlen(text));
    return finish(&buffer);
}

static char *fill_in(const char *text, bool keep_marks)
{
    struct cltape_buffer buffer = {0};
    for (; text && *text; text++) {
        if (*text == '@')
            cltape_buffer_append(&buffer, test_folder, strlen(test_folder));
        else if (*text != '^' || keep_marks)
            cltape_buffer_append(&buffer, text, 1);
    }
    return finish(&buffer);
}

void put(const char *name, const char *text)
{
    char *path = format("%s", name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file);
    fputs(fill_in(text, false), file);
    fclose(file);
    written[written_count++] = (struct named_text){format("%s/%s", test_folder, name), text};
}

void set_up_folder(void)
{
    cr_assert(mkdtemp(test_folder) && chdir(test_folder) == 0);
    put("a.h", "");
    put("b.h", "");
    put("c.h", "");
    put("private.h", "");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void tear_down_folder(void)
{
    nftw(test_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    cltape_arena_release(&arena);
}

static void check_anchors(const char *text, struct cltape_anchors anchors, const char *expected)
{
    struct cltape_buffer marked = {0};
    size_t done = 0;
    for (size_t i = 0; i < anchors.count; i++) {
        cltape_buffer_append(&marked, text + done, anchors.offsets[i] - done);
        cltape_buffer_append(&marked, "^", 1);
        done = anchors.offsets[i];
    }
    cltape_buffer_append(&marked, text + done, strlen(text + done));
    const char *actual = finish(&marked);
    cr_expect_str_eq(actual, fill_in(expected, true), "wrong anchors or text:\n%s", actual);
}

static void check_file(const struct cltape_included_file *file)
{
    char *real_path = realpath(file->path, NULL);
    cr_assert_not_null(real_path);
    const char *expected = NULL;
    for (size_t i = 0; i < written_count; i++) {
        char *written_path = realpath(written[i].name, NULL);
        if (written_path && strcmp(written_path, real_path) == 0)
            expected = written[i].text;
        free(written_path);
    }
    free(real_path);
    check_anchors(cltape_arena_copy(&arena, file->text, file->size), file->anchors, expected);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *list_files(const struct cltape_includes *includes)
{
    const char *names[MAX_FILES];
    cr_assert_leq(includes->file_count, MAX_FILES);
    for (size_t i = 0; i < includes->file_count; i++) {
        cr_assert_eq(strncmp(includes->files[i].path, test_folder, strlen(test_folder)), 0);
        names[i] = includes->files[i].path + strlen(test_folder) + 1;
    }
    qsort(names, includes->file_count, sizeof *names, compare_names);
    const char *list = "";
    for (size_t i = 0; i < includes->file_count; i++)
        list = format("%s%s%s", list, i ? " " : "", names[i]);
    return list;
}

void check_build(const struct build *build)
{
    struct cltape_embedded_header headers[MAX_HEADERS];
    struct cltape_build_inputs inputs = {.source = fill_in(build->source, false),
                                         .options = fill_in(build->options, false),
                                         .driver_options = fill_in(build->driver_options, false),
                                         .directory = test_folder,
                                         .headers = headers};
    inputs.source_size = strlen(inputs.source);
    for (size_t i = 0; i < MAX_HEADERS && build->headers[i].name; i++) {
        const char *text = fill_in(build->headers[i].text, false);
        headers[inputs.header_count++] =
            (struct cltape_embedded_header){build->headers[i].name, text, strlen(text)};
    }

    struct cltape_includes *includes = cltape_includes_create(&inputs);
    cr_assert_not_null(includes);
    const char *found = list_files(includes);
    cr_expect_str_eq(found, build->finds, "found \"%s\", not \"%s\", with \"%s\" in\n%.300s", found,
                     build->finds, inputs.options, inputs.source);
    cr_expect_eq(includes->complete, !build->incomplete, "wrong `complete` for\n%.300s",
                 inputs.source);
    check_anchors(inputs.source, includes->source_anchors, build->source);
    check_anchors(inputs.options, includes->option_anchors, build->options);
    for (size_t i = 0; i < inputs.header_count; i++)
        check_anchors(headers[i].text, includes->header_anchors[i], build->headers[i].text);
    for (size_t i = 0; i < includes->file_count; i++)
        check_file(&includes->files[i]);
    cltape_includes_destroy(includes);
}
