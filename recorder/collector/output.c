#include "recorder/collector/output.h"

#include "recorder/collector/trace_files.h"
#include "recorder/record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define EXTENSION ".cltape"

bool cltape_output_check(const char *path, struct cltape_error *error)
{
    int problem = cltape_trace_file_try(path);
    return !problem || CLTAPE_FAIL(error, "cannot write %s: %s; name another file with -o", path,
                                   strerror(problem));
}

char *cltape_numbered_path(const char *path)
{
    size_t length = strlen(path), stem = length;
    if (length > strlen(EXTENSION) && strcmp(path + length - strlen(EXTENSION), EXTENSION) == 0)
        stem -= strlen(EXTENSION);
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
    bool is_numbered = !is_first && !cltape_trace_file_is_special(output);
    FILE *file;
    *path = NULL;
    do {
        free(*path);
        *path = is_numbered ? cltape_numbered_path(output) : strdup(output);
        file = *path ? cltape_trace_file_create(*path, is_numbered) : NULL;
    } while (!file && errno == EEXIST);
    return file;
}
