#include "analysis/traces/new_trace.h"

#include "analysis/results/results.h"
#include "format/trace/inspection.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, const char *cause, struct cltape_error *error)
{
    return CLTAPE_FAIL(error, "cannot write %s: %s; name another file", path, cause);
}

static void forget(struct cltape_new_trace *trace)
{
    unlink(trace->temporary);
    g_free(trace->temporary);
    g_free(trace->path);
}

/* Gives the temporary file's descriptor, or -1. */
static int open_beside(struct cltape_new_trace *trace, const char *path, struct cltape_error *error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        cannot_write(path, "it is not an ordinary file", error);
        return -1;
    }
    char *linked = realpath(path, NULL);
    trace->path = linked ? linked : g_strdup(path);
    trace->temporary = g_strconcat(trace->path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(trace->temporary, O_WRONLY | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        cannot_write(path, g_strerror(errno), error);
        forget(trace);
    }
    return descriptor;
}

FILE *cltape_new_file_begin(struct cltape_new_trace *file, const char *path,
                            struct cltape_error *error)
{
    int descriptor = open_beside(file, path, error);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (descriptor >= 0 && !stream) {
        cannot_write(path, g_strerror(errno), error);
        close(descriptor);
        forget(file);
    }
    return stream;
}

bool cltape_new_trace_begin(struct cltape_new_trace *trace, const char *path, bool is_thorough,
                            struct cltape_error *error)
{
    FILE *file = cltape_new_file_begin(trace, path, error);
    if (!file)
        return false;
    struct cltape_packing packing = {.cores = g_get_num_processors(), .is_thorough = is_thorough};
    trace->writer = cltape_trace_writer_create(file, &packing);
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

static bool conclude(struct cltape_new_trace *trace, int failure, struct cltape_error *error)
{
    failure = failure ? failure : move_into_place(trace);
    if (failure)
        cannot_write(trace->path, g_strerror(failure), error);
    forget(trace);
    return !failure;
}

bool cltape_new_file_end(struct cltape_new_trace *file, FILE *stream, bool is_whole,
                         struct cltape_error *error)
{
    int failure = ferror(stream) ? EIO : 0;
    failure = fclose(stream) == 0 ? failure : errno;
    if (!is_whole)
        forget(file);
    return is_whole && conclude(file, failure, error);
}

bool cltape_new_file_write(const char *path, const GString *text, bool is_private,
                           struct cltape_error *error)
{
    struct cltape_new_trace file;
    FILE *stream = cltape_new_file_begin(&file, path, error);
    if (!stream)
        return false;
    struct stat old;
    mode_t mask = umask(0);
    umask(mask);
    if (!is_private)
        fchmod(fileno(stream), stat(path, &old) == 0 ? old.st_mode : DEFFILEMODE & ~mask);
    fwrite(text->str, 1, text->len, stream);
    return cltape_new_file_end(&file, stream, true, error);
}

/* A trace takes another's place only once it has been read back. */
static bool is_safe_to_move(const struct cltape_new_trace *trace, struct cltape_error *error)
{
    struct cltape_inspection inspection;
    return !g_file_test(trace->path, G_FILE_TEST_EXISTS) ||
           (cltape_inspect(trace->temporary, &inspection, error) &&
            (!inspection.is_damaged ||
             cannot_write(trace->path, "the new trace does not read back, so the old one stays",
                          error)));
}

bool cltape_new_trace_commit(struct cltape_new_trace *trace, bool complete,
                             struct cltape_written *written, struct cltape_error *error)
{
    *written = cltape_trace_writer_close(trace->writer, complete);
    if (!written->failure && !is_safe_to_move(trace, error)) {
        forget(trace);
        return false;
    }
    return conclude(trace, written->failure, error);
}

void cltape_new_trace_discard(struct cltape_new_trace *trace)
{
    cltape_trace_writer_close(trace->writer, false);
    forget(trace);
}

bool cltape_is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool cltape_new_trace_check(const char *source, const char *path, struct cltape_error *error)
{
    if (cltape_is_same_file(source, path))
        return cannot_write(path, "it is the trace itself, which would be lost", error);
    struct cltape_new_trace trace;
    int descriptor = open_beside(&trace, path, error);
    if (descriptor < 0)
        return false;
    close(descriptor);
    forget(&trace);
    return true;
}

bool cltape_new_page_check(const char *path, struct cltape_error *error)
{
    struct cltape_reader *trace =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? cltape_reader_open(path, error) : NULL;
    bool is_precious = trace || cltape_is_database(path) ||
                       (g_str_has_suffix(path, ".cltape") && g_file_test(path, G_FILE_TEST_EXISTS));
    cltape_reader_close(trace);
    return is_precious
               ? cannot_write(path, "it is a trace or a database, which would be lost", error)
               : cltape_new_trace_check("", path, error);
}

bool cltape_new_trace_copy(const char *source, const char *path, struct cltape_error *error)
{
    struct cltape_new_trace trace;
    int to = open_beside(&trace, path, error);
    if (to < 0)
        return false;
    int from = open(source, O_RDONLY | O_CLOEXEC);
    ssize_t moved = from < 0 ? -1 : 1;
    while (moved > 0)
        moved = sendfile(to, from, NULL, G_MAXINT / 2);
    int failure = moved < 0 ? errno : 0;
    if (from >= 0)
        close(from);
    return conclude(&trace, close(to) == 0 ? failure : errno, error);
}
