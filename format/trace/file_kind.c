#include "format/trace/file_kind.h"

#include "format/base/files.h"
#include "format/trace/container.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

enum {
    SAMPLE_SIZE = 512,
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

static enum cltape_file_kind kind_of_database(const char *sample)
{
    uint32_t application = 0;
    for (size_t i = 0; i < sizeof application; i++)
        application = application << 8 | (uint8_t)sample[APPLICATION_OFFSET + i];
    return application == CLTAPE_INDEX_APPLICATION     ? CLTAPE_FILE_INDEX
           : application == CLTAPE_RESULTS_APPLICATION ? CLTAPE_FILE_RESULTS
                                                       : CLTAPE_FILE_DATABASE;
}

static enum cltape_file_kind kind_of_sample(const char *sample, size_t size)
{
    if (cltape_starts_like_trace((const uint8_t *)sample, size))
        return CLTAPE_FILE_TRACE;
    if (strcmp(sample, "SQLite format 3") == 0)
        return kind_of_database(sample);
    if (strncasecmp(sample, "<!DOCTYPE html", strlen("<!DOCTYPE html")) == 0)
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
    size_t size = fread(sample, 1, SAMPLE_SIZE, file);
    bool has_failed = ferror(file);
    fclose(file);
    return has_failed ? CLTAPE_FILE_OTHER : size ? kind_of_sample(sample, size) : CLTAPE_FILE_EMPTY;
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
