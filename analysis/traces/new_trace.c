#include "analysis/traces/new_trace.h"

#include "format/trace/inspection.h"

#include <errno.h>
#include <fcntl.h>

bool cltape_composer_begin(struct cltape_composer *composer, const char *source, const char *path,
                           struct cltape_error *error)
{
    struct cltape_new_trace trace;
    *composer = (struct cltape_composer){.error = error};
    if (!cltape_composer_open(composer, source) ||
        !cltape_new_trace_begin(&trace, path, false, error)) {
        cltape_composer_release(composer);
        return false;
    }
    composer->writer = trace.writer;
    composer->file = trace.file;
    return true;
}

bool cltape_composer_finish(struct cltape_composer *composer)
{
    struct cltape_new_trace trace = {composer->writer, composer->file};
    struct cltape_written written;
    if (composer->has_failed)
        cltape_new_trace_discard(&trace);
    bool is_done =
        !composer->has_failed && cltape_new_trace_commit(&trace, true, &written, composer->error);
    cltape_composer_release(composer);
    return is_done;
}

bool cltape_new_trace_begin(struct cltape_new_trace *trace, const char *path, bool is_thorough,
                            struct cltape_error *error)
{
    struct cltape_output_file *file = cltape_output_file_begin(path, CLTAPE_FILE_TRACE, 0, error);
    return file && cltape_new_trace_init(trace, file, is_thorough, error);
}

bool cltape_new_trace_init(struct cltape_new_trace *trace, struct cltape_output_file *file,
                           bool is_thorough, struct cltape_error *error)
{
    /* The writer closes its stream, and the draft must outlive that. */
    int descriptor = fcntl(fileno(cltape_output_file_stream(file)), F_DUPFD_CLOEXEC, 0);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    struct cltape_packing packing = {.cores = g_get_num_processors(), .is_thorough = is_thorough};
    trace->file = file;
    trace->writer = stream ? cltape_trace_writer_create(stream, &packing) : NULL;
    if (trace->writer)
        return true;
    cltape_output_file_fail(file, errno, error);
    cltape_output_file_destroy(file);
    return false;
}

/* A trace takes another's place only once it has been read back. */
static bool is_safe_to_commit(const struct cltape_output_file *file, struct cltape_error *error)
{
    const char *replaced = cltape_output_file_replaced(file);
    struct cltape_inspection inspection;
    return !replaced ||
           (cltape_inspect(cltape_output_file_draft(file), g_get_num_processors(), &inspection,
                           error) &&
            !inspection.is_damaged) ||
           CLTAPE_FAIL(error,
                       "the new trace does not read back, so %s stays as it is; name another file",
                       replaced);
}

bool cltape_new_trace_commit(struct cltape_new_trace *trace, bool complete,
                             struct cltape_written *written, struct cltape_error *error)
{
    g_autoptr(cltape_output_file) file = trace->file;
    *written = cltape_trace_writer_close(trace->writer, complete);
    if (written->failure)
        return cltape_output_file_fail(file, written->failure, error);
    return is_safe_to_commit(file, error) && cltape_output_file_commit(file, error);
}

void cltape_new_trace_discard(struct cltape_new_trace *trace)
{
    cltape_trace_writer_close(trace->writer, false);
    cltape_output_file_destroy(trace->file);
}
