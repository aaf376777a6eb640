#include "recorder/collector/output.h"

#include "format/trace/file_kind.h"
#include "recorder/collector/sections.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define EXTENSION ".cltape"

/* A pipe takes only one trace, so further ones go to numbered files with this name. */
#define SPARE_NAME "process" EXTENSION

static bool has_extension(const char *path)
{
    size_t length = strlen(path);
    return length > strlen(EXTENSION) && strcmp(path + length - strlen(EXTENSION), EXTENSION) == 0;
}

/* A file that does not exist yet may be the program's output. A word without a dot, such as a
 * target of make, is seldom that. */
static bool is_on_command_line(const char *path, char *const *command)
{
    bool exists = cltape_trace_file_exists(path);
    for (; *command; command++) {
        const char *equals = strchr(*command, '=');
        if ((exists || (strchr(*command, '.') && !has_extension(path))) &&
            (cltape_trace_file_is_named(path, *command) ||
             (equals && cltape_trace_file_is_named(path, equals + 1))))
            return true;
    }
    return false;
}

bool cltape_output_prepare(const struct cltape_record_request *request, struct cltape_error *error)
{
    const char *path = request->output;
    int problem = cltape_trace_file_prepare(path);
    if (problem)
        return CLTAPE_FAIL(error, "cannot write %s: %s; name another file with -o", path,
                           strerror(problem));
    if (cltape_request_is_flight(request) && !cltape_sections_check_output(path, error))
        return false;
    if (cltape_trace_file_is_stream(path))
        return true;
    if (!cltape_file_kind_may_replace(CLTAPE_FILE_TRACE, path, error))
        return false;
    return !(cltape_trace_file_is_inherited(path) || is_on_command_line(path, request->command)) ||
           CLTAPE_FAIL(error,
                       "cannot write %s: the program is given that file, which would be lost; name "
                       "another with -o",
                       path);
}

char *cltape_numbered_path(const char *path)
{
    size_t stem = strlen(path) - (has_extension(path) ? strlen(EXTENSION) : 0);
    for (unsigned number = 2;; number++) {
        char *numbered;
        if (asprintf(&numbered, "%.*s.%u" EXTENSION, (int)stem, path, number) < 0)
            return NULL;
        if (!cltape_trace_file_exists(numbered))
            return numbered;
        free(numbered);
    }
}

FILE *cltape_output_open(const char *output, bool is_first, char **path)
{
    FILE *file = NULL;
    *path = strdup(output);
    if (*path && (is_first || cltape_trace_file_is_device(output)) &&
        ((file = cltape_trace_file_open(output)) || errno != EBUSY))
        return file;
    do {
        free(*path);
        *path = cltape_numbered_path(cltape_trace_file_is_stream(output) ? SPARE_NAME : output);
        file = *path ? cltape_trace_file_create(*path) : NULL;
    } while (!file && errno == EEXIST);
    return file;
}
