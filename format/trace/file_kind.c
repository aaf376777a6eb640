#include "format/trace/file_kind.h"

#include "format/base/files.h"
#include "format/trace/container.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

enum {
    SAMPLE_SIZE = 512,
    TRACE_MAGIC_SIZE = 8,
    APPLICATION_OFFSET = 68,
};

static const char *const names[] = {
    [CLTAPE_FILE_OTHER] = "a file of another kind",
    [CLTAPE_FILE_TRACE] = "a trace",
    [CLTAPE_FILE_INDEX] = "an index",
    [CLTAPE_FILE_RESULTS] = "a results file",
    [CLTAPE_FILE_DATABASE] = "a database of another kind",
    [CLTAPE_FILE_PAGE] = "a web page",
    [CLTAPE_FILE_JUNIT] = "a JUnit report",
    [CLTAPE_FILE_TIMELINE] = "a timeline",
};

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && starts_with(text + strlen(text) - strlen(end), end);
}

static enum cltape_file_kind kind_of_database(const char *sample)
{
    uint32_t application = 0;
    for (size_t i = 0; i < sizeof application; i++)
        application = application << 8 | (uint8_t)sample[APPLICATION_OFFSET + i];
    return application == CLTAPE_INDEX_APPLICATION     ? CLTAPE_FILE_INDEX
           : application == CLTAPE_RESULTS_APPLICATION ? CLTAPE_FILE_RESULTS
                                                       : CLTAPE_FILE_DATABASE;
}

static enum cltape_file_kind kind_of_sample(const char *sample)
{
    uint8_t header[CLTAPE_FILE_HEADER_SIZE];
    cltape_file_header_put(header, CLTAPE_FORMAT_VERSION);
    if (memcmp(sample, header, TRACE_MAGIC_SIZE) == 0)
        return CLTAPE_FILE_TRACE;
    if (strcmp(sample, "SQLite format 3") == 0)
        return kind_of_database(sample);
    if (starts_with(sample, "<!DOCTYPE html"))
        return CLTAPE_FILE_PAGE;
    if (*sample == '<' && strstr(sample, "<testsuite"))
        return CLTAPE_FILE_JUNIT;
    if (*sample == '{' && strstr(sample, "\"traceEvents\""))
        return CLTAPE_FILE_TIMELINE;
    return CLTAPE_FILE_OTHER;
}

enum cltape_file_kind cltape_file_kind_of(const char *path)
{
    FILE *file = cltape_file_open(path);
    if (!file)
        return errno == ENOENT ? CLTAPE_FILE_EMPTY : CLTAPE_FILE_OTHER;
    char sample[SAMPLE_SIZE + 1] = "";
    bool is_empty = !fread(sample, 1, SAMPLE_SIZE, file) && !ferror(file);
    fclose(file);
    enum cltape_file_kind kind = is_empty ? CLTAPE_FILE_EMPTY : kind_of_sample(sample);
    return kind != CLTAPE_FILE_OTHER    ? kind
           : ends_with(path, ".cltape") ? CLTAPE_FILE_TRACE
           : ends_with(path, ".html")   ? CLTAPE_FILE_PAGE
                                        : CLTAPE_FILE_OTHER;
}

bool cltape_file_kind_may_replace(enum cltape_file_kind kind, const char *path,
                                  struct cltape_error *error)
{
    enum cltape_file_kind present = cltape_file_kind_of(path);
    return present == kind || present == CLTAPE_FILE_EMPTY ||
           CLTAPE_FAIL(error,
                       "cannot write %s: it is %s, which would be lost; name another file, or "
                       "delete this one",
                       path, names[present]);
}
