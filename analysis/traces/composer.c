#include "analysis/traces/composer.h"

#include "format/trace/inspection.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

bool cltape_composer_begin(struct cltape_composer *composer, const char *source, const char *path,
                           struct cltape_error *error)
{
    *composer =
        (struct cltape_composer){.reader = cltape_reader_open(source, error), .error = error};
    if (composer->reader && cltape_new_trace_begin(&composer->trace, path, false, error)) {
        cltape_reader_use_cores(composer->reader, g_get_num_processors());
        composer->dictionary = cltape_dictionary_create(0);
        composer->has_failed =
            !composer->dictionary && !CLTAPE_FAIL(error, "out of memory while writing %s", path);
        return true;
    }
    cltape_reader_close(composer->reader);
    return false;
}

bool cltape_composer_next(struct cltape_composer *composer)
{
    if (composer->has_failed)
        return false;
    cltape_arena_reset(&composer->arena);
    struct cltape_record record;
    enum cltape_read_result result = cltape_reader_next(composer->reader, &record, composer->error);
    composer->has_failed = result == CLTAPE_READ_FAILED;
    if (result == CLTAPE_READ_RECORD)
        composer->record = record;
    composer->position++;
    return result == CLTAPE_READ_RECORD;
}

static void *allocate(struct cltape_composer *composer, size_t count, size_t item_size)
{
    void *room = cltape_arena_alloc(&composer->arena, count + 1, item_size);
    if (!room)
        g_error("out of memory");
    return room;
}

/* Stores BYTES, or DATA from the source, as the new trace's chunks. Returns them as DATA. */
static struct cltape_value store(struct cltape_composer *composer, const struct cltape_value *data)
{
    uint64_t size = data->type == CLTAPE_VALUE_DATA ? data->number : data->count,
             count = cltape_chunk_count(size);
    uint64_t *numbers = allocate(composer, count, sizeof *numbers);
    for (uint64_t i = 0; i < count && !composer->has_failed; i++) {
        uint8_t chunk[CLTAPE_CHUNK_SIZE];
        size_t length = MIN(size - i * CLTAPE_CHUNK_SIZE, CLTAPE_CHUNK_SIZE);
        composer->has_failed = !cltape_reader_copy(composer->reader, data, i * CLTAPE_CHUNK_SIZE,
                                                   chunk, length, composer->error);
        struct cltape_hash hash = cltape_hash(chunk, length);
        if (composer->has_failed || cltape_dictionary_find(composer->dictionary, hash, &numbers[i]))
            continue;
        numbers[i] = cltape_dictionary_add(composer->dictionary, hash);
        cltape_trace_writer_add_chunk(composer->trace.writer, chunk, length);
    }
    return (struct cltape_value){
        .type = CLTAPE_VALUE_DATA, .number = size, .count = count, .chunks = numbers};
}

struct cltape_value cltape_composer_list(struct cltape_composer *composer,
                                         const struct cltape_value *items, size_t count)
{
    struct cltape_value *copy = allocate(composer, count, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = items[i];
    return cltape_list_of(copy, count);
}

static struct cltape_value with_own_chunks(struct cltape_composer *composer,
                                           struct cltape_value value)
{
    if (value.type == CLTAPE_VALUE_DATA ||
        (value.type == CLTAPE_VALUE_BYTES && value.count > CLTAPE_LONGEST_INLINE_BYTES))
        return store(composer, &value);
    if (value.type == CLTAPE_VALUE_LIST)
        value = cltape_composer_list(composer, value.items, value.count);
    for (size_t i = 0; i < cltape_value_length(&value); i++)
        value.items[i] = with_own_chunks(composer, value.items[i]);
    return value;
}

void cltape_composer_add(struct cltape_composer *composer, enum cltape_record_type type,
                         struct cltape_value fields)
{
    struct cltape_record record = {type, composer->record.thread, composer->record.time_ns,
                                   with_own_chunks(composer, fields), NULL};
    cltape_trace_writer_add(composer->trace.writer, &record);
}

uint64_t cltape_composer_enter(struct cltape_composer *composer, const struct cltape_call *call)
{
    struct cltape_value fields[CLTAPE_ENTER_ARGS + CLTAPE_MAX_PARAMETERS] = {
        cltape_number(call->function->id), cltape_number(call->ticket), cltape_number(call->flags)};
    memcpy(fields + CLTAPE_ENTER_ARGS, call->args, sizeof call->args);
    cltape_composer_add(
        composer, CLTAPE_RECORD_ENTER,
        cltape_list_of(fields, CLTAPE_ENTER_ARGS + call->function->parameter_count));
    return ++composer->calls;
}

void cltape_composer_leave(struct cltape_composer *composer, const struct cltape_call *call)
{
    struct cltape_value fields[CLTAPE_LEAVE_OUTPUTS + CLTAPE_MAX_PARAMETERS] = {
        cltape_number(cltape_zigzag((uint64_t)call->status)), call->result};
    size_t count = CLTAPE_LEAVE_OUTPUTS;
    for (size_t i = 0; i < call->function->parameter_count; i++)
        if (cltape_parameter_is_output(&call->function->parameters[i]))
            fields[count++] = call->args[i];
    cltape_composer_add(composer, CLTAPE_RECORD_LEAVE, cltape_list_of(fields, count));
}

bool cltape_composer_finish(struct cltape_composer *composer)
{
    struct cltape_written written;
    if (composer->has_failed)
        cltape_new_trace_discard(&composer->trace);
    bool is_done = !composer->has_failed &&
                   cltape_new_trace_commit(&composer->trace, true, &written, composer->error);
    cltape_reader_close(composer->reader);
    cltape_arena_release(&composer->arena);
    free(composer->dictionary);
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
           (cltape_inspect(cltape_output_file_draft(file), &inspection, error) &&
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
