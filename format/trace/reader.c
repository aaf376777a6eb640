#include "format/trace/reader.h"

#include "format/base/files.h"
#include "format/trace/records.h"
#include "format/trace/signature.h"

#include <stdlib.h>
#include <string.h>

struct entered_call {
    struct cltape_call call;
    struct cltape_arena arena;
    uint64_t weight; /* of what is in the arena */
    struct entered_call *older;
};

/* The calls that have been entered and have not returned. A zeroed set is empty. */
struct open_calls {
    struct entered_call *newest;
    struct entered_call *spare; /* for reuse; the first is the call that returned last */
    uint64_t entered;
    size_t count; /* of those that are open */
    uint64_t weight;
};

/* Returns the thread's innermost open call, or NULL. */
static struct entered_call *open_calls_find(const struct open_calls *calls, uint64_t thread)
{
    struct entered_call *open = calls->newest;
    while (open && open->call.thread != thread)
        open = open->older;
    return open;
}

/* Opens a call, or returns NULL if the record does not fit its function. It takes over the arena of
 * `source`, which holds the arguments. */
static const struct cltape_call *open_calls_enter(struct open_calls *calls,
                                                  const struct cltape_function *function,
                                                  const struct cltape_record *record,
                                                  uint64_t number, struct cltape_records *source)
{
    if (record->fields.count < CLTAPE_ENTER_ARGS + function->parameter_count)
        return NULL;
    struct entered_call *open = calls->spare ? calls->spare : calloc(1, sizeof *open);
    if (!open)
        return NULL;
    calls->spare = open->older;
    open->older = calls->newest;
    calls->newest = open;
    calls->count++;
    calls->weight += open->weight = source->weight;

    struct cltape_arena used = open->arena;
    open->arena = source->arena;
    source->arena = used;
    /* Zeroing the arguments too would take a third of the time. */
    struct cltape_call *call = memset(&open->call, 0, offsetof(struct cltape_call, args));
    call->function = function;
    call->number = number;
    call->thread = record->thread;
    call->ticket = CLTAPE_FIELD(record, ENTER_TICKET)->number;
    call->flags = CLTAPE_FIELD(record, ENTER_FLAGS)->number;
    call->start_ns = call->end_ns = record->time_ns;
    call->args[0] = cltape_null;
    memcpy(open->call.args, record->fields.items + CLTAPE_ENTER_ARGS,
           function->parameter_count * sizeof open->call.args[0]);
    return cltape_check_call(&open->call) ? &open->call : NULL;
}

static struct cltape_call *close_call(struct open_calls *calls, struct entered_call *open)
{
    struct entered_call **link = &calls->newest;
    while (*link != open)
        link = &(*link)->older;
    *link = open->older;
    if (calls->spare)
        cltape_arena_reset(&calls->spare->arena);
    open->older = calls->spare;
    calls->spare = open;
    calls->count--;
    calls->weight -= open->weight;
    return &open->call;
}

static const struct cltape_call *open_calls_leave(struct open_calls *calls,
                                                  const struct cltape_record *record)
{
    struct entered_call *open = open_calls_find(calls, record->thread);
    if (!open)
        return NULL;
    struct cltape_call *call = close_call(calls, open);
    call->returned = true;
    call->end_ns = record->time_ns;
    call->status = (int32_t)cltape_unzigzag(CLTAPE_FIELD(record, LEAVE_STATUS)->number);
    call->result = *CLTAPE_FIELD(record, LEAVE_RESULT);
    size_t field = CLTAPE_LEAVE_OUTPUTS;
    for (size_t i = 0; i < call->function->parameter_count; i++)
        if (cltape_parameter_is_output(&call->function->parameters[i]))
            call->args[i] = *cltape_value_item(&record->fields, field++);
    return field <= record->fields.count && cltape_check_call(call) ? call : NULL;
}

/* Closes the oldest call without a result and returns it, or NULL if none is open. */
static const struct cltape_call *open_calls_abandon(struct open_calls *calls)
{
    struct entered_call *oldest = calls->newest;
    while (oldest && oldest->older)
        oldest = oldest->older;
    return oldest ? close_call(calls, oldest) : NULL;
}

static void open_calls_release(struct open_calls *calls)
{
    while (calls->newest)
        close_call(calls, calls->newest);
    while (calls->spare) {
        struct entered_call *spare = calls->spare;
        calls->spare = spare->older;
        cltape_arena_release(&spare->arena);
        free(spare);
    }
}

struct cltape_reader {
    struct cltape_container container;
    struct cltape_chunk_cache chunks;
    struct cltape_trace_facts facts;

    struct cltape_records records;
    size_t next_block;
    uint64_t skim_until;
    struct cltape_buffer skipped; /* of size_t: blocks with kernels that have not been recalled */
    bool has_skipped;             /* whether the previous block was skipped */

    struct cltape_arena signature_arena;
    const struct cltape_function *functions[CLTAPE_MOST_FUNCTIONS];
    struct open_calls calls;
    unsigned devices;
};

static struct cltape_reader *open_reader(FILE *file, const char *path,
                                         struct cltape_readable_part *part,
                                         struct cltape_error *error)
{
    struct cltape_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        if (file)
            fclose(file);
        cltape_error_set(error, "out of memory while opening %s", path);
        return NULL;
    }
    const struct cltape_container *container = &reader->container;
    if (!cltape_container_init_file(&reader->container, file, path, part, error)) {
        cltape_reader_close(reader);
        return NULL;
    }
    reader->facts = (struct cltape_trace_facts){
        .version = container->version,
        .file_size = container->size,
        .fingerprint = container->fingerprint,
        .complete = container->complete,
    };
    for (size_t i = 0; i < CLTAPE_BLOCK_COUNT(&container->chunk_blocks); i++)
        reader->facts.data_size +=
            cltape_block_data_size(CLTAPE_BLOCKS(&container->chunk_blocks) + i);
    size_t count = CLTAPE_BLOCK_COUNT(&container->record_blocks);
    if (count)
        reader->facts.totals = CLTAPE_BLOCKS(&container->record_blocks)[count - 1].synopsis.totals;
    return reader;
}

struct cltape_reader *cltape_reader_open(const char *path, struct cltape_error *error)
{
    return open_reader(cltape_file_open(path), path, NULL, error);
}

struct cltape_reader *cltape_reader_open_part(const char *path, struct cltape_readable_part *part,
                                              struct cltape_error *error)
{
    return open_reader(cltape_file_open(path), path, part, error);
}

struct cltape_reader *cltape_reader_open_file(FILE *file, const char *path,
                                              struct cltape_error *error)
{
    return open_reader(file, path, NULL, error);
}

void cltape_reader_close(struct cltape_reader *reader)
{
    if (!reader)
        return;
    open_calls_release(&reader->calls);
    cltape_records_release(&reader->records);
    cltape_arena_release(&reader->signature_arena);
    cltape_buffer_release(&reader->skipped);
    cltape_chunk_cache_release(&reader->chunks);
    cltape_container_release(&reader->container);
    free(reader);
}

struct cltape_container *cltape_reader_container(struct cltape_reader *reader)
{
    return &reader->container;
}

const struct cltape_trace_facts *cltape_reader_facts(const struct cltape_reader *reader)
{
    return &reader->facts;
}

static bool damaged(const struct cltape_reader *reader, const char *symptom,
                    struct cltape_error *error)
{
    return cltape_container_damaged(&reader->container, reader->records.block->offset, symptom,
                                    error);
}

bool cltape_reader_copy(struct cltape_reader *reader, const struct cltape_value *data,
                        uint64_t offset, void *to, size_t size, struct cltape_error *error)
{
    bool is_chunked = data->type == CLTAPE_VALUE_DATA;
    uint64_t total = is_chunked ? data->number : data->type == CLTAPE_VALUE_BYTES ? data->count : 0;
    if (offset > total || size > total - offset)
        return damaged(reader, "a record has less data than it needs", error);
    if (is_chunked)
        return cltape_chunk_cache_copy(&reader->chunks, &reader->container, data, offset, to, size,
                                       error);
    if (size)
        memcpy(to, data->bytes + offset, size);
    return true;
}

static bool verify_blocks(struct cltape_container *container, const struct cltape_buffer *blocks,
                          struct cltape_error *error)
{
    struct cltape_read_ahead *ahead = cltape_read_ahead_create(container, blocks, false);
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < CLTAPE_BLOCK_COUNT(blocks); i++)
        is_valid = cltape_read_ahead_load(ahead, container, CLTAPE_BLOCKS(blocks) + i, NULL, error);
    cltape_read_ahead_destroy(ahead);
    return is_valid;
}

bool cltape_reader_verify(struct cltape_reader *reader, struct cltape_error *error)
{
    struct cltape_container *container = &reader->container;
    return verify_blocks(container, &container->record_blocks, error) &&
           verify_blocks(container, &container->chunk_blocks, error);
}

void cltape_reader_use_cores(struct cltape_reader *reader, unsigned cores)
{
    reader->container.cores = cores;
}

void cltape_reader_skim(struct cltape_reader *reader, uint64_t until_call)
{
    reader->skim_until = until_call;
}

static bool recall_kernels_in(struct cltape_reader *reader, size_t block,
                              void (*take)(void *, const struct cltape_record *), void *context,
                              struct cltape_error *error)
{
    struct cltape_records records = {0};
    struct cltape_record record;
    bool is_valid = cltape_records_load(&records, &reader->container, block, error);
    while (is_valid && cltape_records_remain(&records)) {
        is_valid =
            cltape_records_next(&records, &reader->container, &reader->chunks, &record, error);
        if (is_valid && record.type == CLTAPE_RECORD_KERNEL)
            take(context, &record);
    }
    cltape_records_release(&records);
    return is_valid;
}

bool cltape_reader_recall_kernel(struct cltape_reader *reader, cltape_id kernel,
                                 void (*take)(void *context, const struct cltape_record *record),
                                 void *context, struct cltape_error *error)
{
    size_t *skipped = CLTAPE_ITEMS(&reader->skipped, size_t);
    for (size_t i = CLTAPE_ITEM_COUNT(&reader->skipped, size_t); i-- > 0;) {
        size_t block = skipped[i];
        const struct cltape_synopsis *synopsis =
            &CLTAPE_BLOCKS(&reader->container.record_blocks)[block].synopsis;
        if (kernel < synopsis->lowest_kernel || kernel > synopsis->highest_kernel)
            continue;
        reader->skipped.size -= sizeof block;
        skipped[i] = skipped[CLTAPE_ITEM_COUNT(&reader->skipped, size_t)];
        if (!recall_kernels_in(reader, block, take, context, error))
            return false;
    }
    return true;
}

static void skip_blocks(struct cltape_reader *reader)
{
    const struct cltape_buffer *blocks = &reader->container.record_blocks;
    reader->has_skipped = false;
    for (; reader->next_block + 1 < CLTAPE_BLOCK_COUNT(blocks); reader->next_block++) {
        const struct cltape_synopsis *synopsis =
            &CLTAPE_BLOCKS(blocks)[reader->next_block].synopsis;
        if (synopsis->is_notable || synopsis->totals.calls >= reader->skim_until)
            return;
        if (synopsis->highest_kernel)
            cltape_buffer_append(&reader->skipped, &reader->next_block, sizeof reader->next_block);
        while (open_calls_abandon(&reader->calls))
            continue;
        reader->calls.entered = synopsis->totals.calls;
        reader->has_skipped = true;
    }
}

static bool learn_signature(struct cltape_reader *reader, const struct cltape_record *record)
{
    uint64_t number = CLTAPE_FIELD(record, SIGNATURE_NUMBER)->number;
    if (number >= CLTAPE_MOST_FUNCTIONS || reader->functions[number])
        return false;
    reader->functions[number] = cltape_signature_unpack(&reader->signature_arena, &record->fields);
    return reader->functions[number] != NULL;
}

static bool enter(struct cltape_reader *reader, struct cltape_record *record, uint64_t call)
{
    uint64_t number = CLTAPE_FIELD(record, ENTER_FUNCTION)->number;
    if (number >= CLTAPE_MOST_FUNCTIONS || !reader->functions[number])
        return false;
    record->call =
        open_calls_enter(&reader->calls, reader->functions[number], record, call, &reader->records);
    return record->call != NULL;
}

static bool resume(struct cltape_reader *reader, const struct cltape_record *record)
{
    struct cltape_record as_entered = {
        .thread = record->thread,
        .time_ns = CLTAPE_FIELD(record, RESUME_START)->number,
        .fields = *CLTAPE_FIELD(record, RESUME_ENTER),
    };
    return !reader->has_skipped ||
           enter(reader, &as_entered, CLTAPE_FIELD(record, RESUME_CALL)->number);
}

static bool attach_call(struct cltape_reader *reader, struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_ENTER)
        return enter(reader, record, ++reader->calls.entered);
    if (record->type == CLTAPE_RECORD_RESUME)
        return resume(reader, record);
    if (record->type == CLTAPE_RECORD_LEAVE) {
        record->call = open_calls_leave(&reader->calls, record);
        return record->call != NULL;
    }
    const struct entered_call *open = open_calls_find(&reader->calls, record->thread);
    record->call = open ? &open->call : NULL;
    return record->type != CLTAPE_RECORD_SIGNATURE || learn_signature(reader, record);
}

static bool is_within_limits(struct cltape_reader *reader, const struct cltape_record *record,
                             struct cltape_error *error)
{
    uint64_t offset = reader->records.block->offset;
    if (reader->calls.count > CLTAPE_MOST_OPEN_CALLS)
        return cltape_container_exceeds(&reader->container, offset, "the count of calls in flight",
                                        CLTAPE_MOST_OPEN_CALLS, error);
    if (reader->calls.weight > CLTAPE_HEAVIEST_OPEN_CALLS)
        return cltape_container_exceeds(&reader->container, offset,
                                        "the size in bytes of the calls in flight",
                                        CLTAPE_HEAVIEST_OPEN_CALLS, error);
    return record->type != CLTAPE_RECORD_DEVICE ||
           cltape_value_id(CLTAPE_FIELD(record, DEVICE_PARENT)) ||
           ++reader->devices <= CLTAPE_MOST_DEVICES ||
           cltape_container_exceeds(&reader->container, offset, "the count of devices",
                                    CLTAPE_MOST_DEVICES, error);
}

static enum cltape_read_result next_unfinished(struct cltape_reader *reader,
                                               struct cltape_record *record)
{
    const struct cltape_call *call = open_calls_abandon(&reader->calls);
    if (!call)
        return CLTAPE_READ_DONE;
    *record = (struct cltape_record){.type = CLTAPE_RECORD_LEAVE,
                                     .thread = call->thread,
                                     .time_ns = reader->records.time_ns,
                                     .call = call};
    return CLTAPE_READ_RECORD;
}

static enum cltape_read_result find_records(struct cltape_reader *reader,
                                            struct cltape_error *error)
{
    while (!cltape_records_remain(&reader->records)) {
        /* Skipping relies on the synopses, so each block read is checked against its own. */
        const struct cltape_block *block = reader->records.block;
        if (block && (block->synopsis.totals.calls != reader->calls.entered ||
                      block->synopsis.totals.time_ns != reader->records.time_ns)) {
            damaged(reader, "a block's synopsis does not fit its records", error);
            return CLTAPE_READ_FAILED;
        }
        if (reader->next_block == CLTAPE_BLOCK_COUNT(&reader->container.record_blocks))
            return CLTAPE_READ_DONE;
        skip_blocks(reader);
        if (!cltape_records_load(&reader->records, &reader->container, reader->next_block++, error))
            return CLTAPE_READ_FAILED;
    }
    return CLTAPE_READ_RECORD;
}

enum cltape_read_result cltape_reader_next(struct cltape_reader *reader,
                                           struct cltape_record *record, struct cltape_error *error)
{
    do {
        enum cltape_read_result found = find_records(reader, error);
        if (found != CLTAPE_READ_RECORD)
            return found == CLTAPE_READ_DONE ? next_unfinished(reader, record) : found;
        if (!cltape_records_next(&reader->records, &reader->container, &reader->chunks, record,
                                 error))
            return CLTAPE_READ_FAILED;
        if (!attach_call(reader, record)) {
            damaged(reader, "a call does not fit its function", error);
            return CLTAPE_READ_FAILED;
        }
        if (!is_within_limits(reader, record, error))
            return CLTAPE_READ_FAILED;
    } while (record->type == CLTAPE_RECORD_SIGNATURE || record->type == CLTAPE_RECORD_RESUME);
    return CLTAPE_READ_RECORD;
}
