#include "analysis/traces/new_trace.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

static bool cannot_write(const char *path, const char *cause, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "cannot write %s: %s; name another file with -o", path, cause);
}

static void forget(struct cltape_new_trace *trace)
{
    unlink(trace->temporary);
    g_free(trace->temporary);
    g_free(trace->path);
}

bool cltape_new_trace_begin(struct cltape_new_trace *trace, const char *path, bool is_thorough,
                            struct cltape_error *error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return cannot_write(path, "it is not an ordinary file", error);
    char *linked = realpath(path, NULL);
    trace->path = linked ? linked : g_strdup(path);
    trace->temporary = g_strconcat(trace->path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(trace->temporary, O_WRONLY | O_CLOEXEC, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    struct cltape_packing packing = {.cores = g_get_num_processors(), .is_thorough = is_thorough};
    trace->writer = file ? cltape_trace_writer_create(file, &packing) : NULL;
    if (trace->writer)
        return true;
    cannot_write(path, g_strerror(errno), error);
    forget(trace);
    return false;
}

/* It may take the place of the only copy, so it must be on the disk first. */
static int move_into_place(const struct cltape_new_trace *trace)
{
    int descriptor = open(trace->temporary, O_RDONLY | O_CLOEXEC);
    bool is_moved = descriptor >= 0 && (access(trace->path, F_OK) != 0 || fsync(descriptor) == 0) &&
                    rename(trace->temporary, trace->path) == 0;
    int failure = is_moved ? 0 : errno;
    if (descriptor >= 0)
        close(descriptor);
    return failure;
}

bool cltape_new_trace_commit(struct cltape_new_trace *trace, bool complete,
                             struct cltape_written *written, struct cltape_error *error)
{
    *written = cltape_trace_writer_close(trace->writer, complete);
    int failure = written->failure ? written->failure : move_into_place(trace);
    if (failure)
        cannot_write(trace->path, g_strerror(failure), error);
    forget(trace);
    return !failure;
}

void cltape_new_trace_discard(struct cltape_new_trace *trace)
{
    cltape_trace_writer_close(trace->writer, false);
    forget(trace);
}
