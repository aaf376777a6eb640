#include "format/trace/writer.h"

#include "format/base/hash.h"
#include "format/trace/records.h"
#include "format/trace/signature.h"

#include <stdlib.h>

enum {
    QUICK_BLOCK = 1 << 20,
    THOROUGH_BLOCK = 4 << 20,
    SMALLEST_BLOCK = 1 << 10,
    REMEMBERED_KERNELS = 4096,
    LOOKAHEAD = 512,       /* how far to prefetch: another core had the buffer last */
    BLOCKS_PER_LIMIT = 16, /* so that little of a limited file's room goes unused */
};

/* The builder makes each block's synopsis from the records that are being written, and tracks the
 * unfinished calls, for which the next block needs RESUME records. Calls come by the million, so
 * only the rare ones are decoded. A zeroed builder is ready for use. */

struct unfinished_call {
    const struct cltape_function *function;
    uint64_t thread, number, start_ns;
    size_t offset, size; /* of its ENTER's fields, in the block */
};

struct synopsis_builder {
    bool is_deep; /* there has been a DEEP record */
    struct cltape_synopsis synopsis;
    struct cltape_buffer calls;                                     /* unfinished, oldest first */
    const struct cltape_function *functions[CLTAPE_MOST_FUNCTIONS]; /* those with a SIGNATURE */
    bool has_succeeded[CLTAPE_FUNCTION_COUNT + 1];
    uint64_t allocation_flags;
    uint64_t kernel_names[REMEMBERED_KERNELS]; /* hashes */
    struct cltape_arena scratch, signatures;
};

/* The result lives until the next record. Malformed bytes give a NULL value. */
static struct cltape_value decode(struct synopsis_builder *builder, struct cltape_cursor encoded)
{
    struct cltape_value value;
    return cltape_value_decode(&encoded, &builder->scratch, &value) ? value : cltape_null;
}

static bool is_always_notable(const struct cltape_function *function)
{
    return function->operation == CLTAPE_OP_CREATE_PROGRAM ||
           function->operation == CLTAPE_OP_BUILD || function->operation == CLTAPE_OP_CREATE_QUEUE;
}

static void enter(struct synopsis_builder *builder, const struct cltape_encoded_record *entry,
                  size_t offset)
{
    struct cltape_totals *totals = &builder->synopsis.totals;
    totals->calls++;
    totals->threads = cltape_max(totals->threads, entry->thread);
    uint64_t number = cltape_encoded_first_number(entry->fields);
    const struct cltape_function *function =
        number < CLTAPE_MOST_FUNCTIONS ? builder->functions[number] : NULL;
    struct unfinished_call *call = (void *)cltape_buffer_reserve(&builder->calls, sizeof *call);
    if (!function || !call)
        return;
    builder->synopsis.is_notable |= is_always_notable(function);
    builder->calls.size += sizeof *call;
    *call = (struct unfinished_call){
        .function = function,
        .thread = entry->thread,
        .number = totals->calls,
        .start_ns = totals->time_ns,
        .offset = offset,
        .size = cltape_cursor_left(&entry->fields),
    };
}

static struct cltape_call rebuild(struct synopsis_builder *builder,
                                  const struct unfinished_call *open, const uint8_t *block,
                                  const struct cltape_encoded_record *leave)
{
    const uint8_t *enter = block + open->offset;
    struct cltape_value inputs = decode(builder, (struct cltape_cursor){enter, enter + open->size});
    struct cltape_value outputs = decode(builder, leave->fields);
    struct cltape_call call = {
        .function = open->function,
        .flags = cltape_value_item(&inputs, CLTAPE_ENTER_FLAGS)->number,
        .status =
            (int32_t)cltape_unzigzag(cltape_value_item(&outputs, CLTAPE_LEAVE_STATUS)->number),
    };
    for (size_t i = 0, output = CLTAPE_LEAVE_OUTPUTS; i < call.function->parameter_count; i++)
        call.args[i] = cltape_parameter_is_output(&call.function->parameters[i])
                           ? *cltape_value_item(&outputs, output++)
                           : *cltape_value_item(&inputs, CLTAPE_ENTER_ARGS + i);
    return call;
}

static void count_rare_call(struct synopsis_builder *builder, const struct cltape_call *call)
{
    struct cltape_totals *totals = &builder->synopsis.totals;
    if (call->status != CL_SUCCESS) {
        *(cltape_call_is_probe(call) ? &totals->probes : &totals->failed) += 1;
        return;
    }
    uint64_t flags = CLTAPE_ARG_NUMBER(call, flags);
    builder->synopsis.is_notable |= (flags & ~builder->allocation_flags) != 0;
    builder->allocation_flags |= flags;
}

static void count_call(struct synopsis_builder *builder, const struct unfinished_call *open,
                       const uint8_t *block, const struct cltape_encoded_record *leave)
{
    const struct cltape_function *function = open->function;
    bool has_succeeded = cltape_encoded_first_number(leave->fields) == 0;
    builder->synopsis.is_notable |= is_always_notable(function);
    if (has_succeeded) {
        builder->synopsis.totals.launches += function->operation == CLTAPE_OP_LAUNCH;
        builder->synopsis.is_notable |= !builder->has_succeeded[function->id];
        builder->has_succeeded[function->id] = true;
    }
    if (!has_succeeded || function->id == CLTAPE_ID_clSVMAlloc) {
        cltape_arena_reset(&builder->scratch);
        struct cltape_call call = rebuild(builder, open, block, leave);
        count_rare_call(builder, &call);
    }
}

static void leave(struct synopsis_builder *builder, const struct cltape_encoded_record *entry,
                  const uint8_t *block)
{
    struct unfinished_call *calls = CLTAPE_ITEMS(&builder->calls, struct unfinished_call);
    size_t count = CLTAPE_ITEM_COUNT(&builder->calls, struct unfinished_call), after = count;
    while (after && calls[after - 1].thread != entry->thread)
        after--;
    if (!after)
        return;
    count_call(builder, &calls[after - 1], block, entry);
    for (; after < count; after++)
        calls[after - 1] = calls[after];
    builder->calls.size -= sizeof *calls;
}

static void add_kernel(struct synopsis_builder *builder, const struct cltape_record *record)
{
    struct cltape_synopsis *synopsis = &builder->synopsis;
    cltape_id id = CLTAPE_FIELD(record, KERNEL_ID)->number;
    synopsis->lowest_kernel =
        synopsis->highest_kernel ? cltape_min(synopsis->lowest_kernel, id) : id;
    synopsis->highest_kernel = cltape_max(synopsis->highest_kernel, id);

    const char *name = cltape_value_text(CLTAPE_FIELD(record, KERNEL_NAME));
    struct cltape_hash hash = cltape_hash(name, strlen(name));
    uint64_t *first = &builder->kernel_names[hash.high % (REMEMBERED_KERNELS / 2) * 2];
    if (*name && (first[0] == hash.low || first[1] == hash.low))
        return;
    first[1] = first[0];
    first[0] = hash.low;
    synopsis->is_notable = true;
}

static void add_signature(struct synopsis_builder *builder, const struct cltape_record *record)
{
    uint64_t number = CLTAPE_FIELD(record, SIGNATURE_NUMBER)->number;
    if (number < CLTAPE_MOST_FUNCTIONS && cltape_check_fields(record->type, &record->fields))
        builder->functions[number] = cltape_signature_unpack(&builder->signatures, &record->fields);
    builder->synopsis.is_notable = true;
}

static void add_other(struct synopsis_builder *builder, const struct cltape_encoded_record *entry)
{
    struct cltape_synopsis *synopsis = &builder->synopsis;
    cltape_arena_reset(&builder->scratch);
    struct cltape_record record = {.type = entry->type, .fields = decode(builder, entry->fields)};
    switch (record.type) {
    case CLTAPE_RECORD_SIGNATURE:
        add_signature(builder, &record);
        break;
    case CLTAPE_RECORD_KERNEL:
        add_kernel(builder, &record);
        break;
    case CLTAPE_RECORD_MEMORY:
        synopsis->totals.memory_objects++;
        break;
    case CLTAPE_RECORD_INPUT:
        synopsis->totals.input_bytes += cltape_content_size(&record);
        break;
    case CLTAPE_RECORD_OUTPUT:
        synopsis->totals.output_bytes += cltape_content_size(&record);
        break;
    case CLTAPE_RECORD_CALLBACK:
        synopsis->is_notable |=
            cltape_id_type(cltape_value_id(CLTAPE_FIELD(&record, CALLBACK_OBJECT))) ==
            CLTAPE_PROGRAM;
        break;
    case CLTAPE_RECORD_DEEP:
        synopsis->is_notable |= !builder->is_deep;
        builder->is_deep = true;
        break;
    case CLTAPE_RECORD_CONTESTED:
    case CLTAPE_RECORD_LIMITS:
        break;
    default:
        synopsis->is_notable = true;
    }
}

/* Counts a record whose fields have been copied to `offset` in `block`. The block must also hold
 * the ENTER of every unfinished call. */
static void synopsis_builder_add(struct synopsis_builder *builder,
                                 const struct cltape_encoded_record *entry, const uint8_t *block,
                                 size_t offset)
{
    builder->synopsis.totals.time_ns = cltape_max(builder->synopsis.totals.time_ns, entry->time_ns);
    if (entry->type == CLTAPE_RECORD_ENTER)
        enter(builder, entry, offset);
    else if (entry->type == CLTAPE_RECORD_LEAVE)
        leave(builder, entry, block);
    else
        add_other(builder, entry);
}

/* A block is its items, then a column with a few bytes about each. */
struct open_block {
    struct cltape_buffer items, column;
    uint32_t count;
};

struct cltape_trace_writer {
    struct cltape_pipeline *pipeline;
    size_t full_block;
    bool may_be_cut;
    struct open_block records, chunks;
    struct open_block resumed; /* the start of the next block of records */
    size_t resumed_size;       /* the size of the current block's RESUME records */
    struct synopsis_builder builder;
};

struct cltape_trace_writer *cltape_trace_writer_create(FILE *file,
                                                       const struct cltape_packing *packing)
{
    struct cltape_pipeline *pipeline = cltape_pipeline_create(file, packing);
    struct cltape_trace_writer *writer = pipeline ? calloc(1, sizeof *writer) : NULL;
    if (!writer) {
        if (pipeline)
            cltape_pipeline_finish(pipeline);
        return NULL;
    }
    writer->pipeline = pipeline;
    writer->full_block = packing->is_thorough ? THOROUGH_BLOCK : QUICK_BLOCK;
    writer->may_be_cut = !packing->is_thorough;
    if (packing->size_limit)
        writer->full_block = cltape_min(
            writer->full_block, cltape_max(packing->size_limit / BLOCKS_PER_LIMIT, SMALLEST_BLOCK));
    return writer;
}

static void submit(struct cltape_trace_writer *writer, struct open_block *open,
                   struct cltape_block block)
{
    cltape_buffer_append(&open->items, open->column.data, open->column.size);
    open->items.failed |= open->column.failed || writer->builder.calls.failed;
    block.count = open->count;
    cltape_pipeline_submit(writer->pipeline, &block, &open->items);
    open->column.size = open->count = 0;
}

static void append_size(struct cltape_buffer *buffer, size_t size)
{
    uint8_t bytes[CLTAPE_SIZE_WIDTH];
    cltape_store(bytes, sizeof bytes, size);
    cltape_buffer_append(buffer, bytes, sizeof bytes);
}

static void submit_chunks(struct cltape_trace_writer *writer)
{
    if (writer->chunks.count)
        submit(writer, &writer->chunks, (struct cltape_block){.type = CLTAPE_BLOCK_CHUNKS});
}

/* Returns where the record's `size` bytes of fields go, or NULL if memory ran out. */
static inline uint8_t *begin_record(struct open_block *block, enum cltape_record_type type,
                                    uint64_t thread, uint64_t elapsed_ns, size_t size)
{
    uint8_t *at = cltape_buffer_reserve(&block->items, 1 + CLTAPE_VARINT_MAX + size);
    uint8_t *time = cltape_buffer_reserve(&block->column, CLTAPE_VARINT_MAX);
    if (!at || !time)
        return NULL;
    __builtin_prefetch((void *)((uintptr_t)at + LOOKAHEAD), true);
    *at = (uint8_t)type;
    at = cltape_varint_put(at + 1, thread);
    block->items.size = (size_t)(at - block->items.data) + size;
    block->column.size += (size_t)(cltape_varint_put(time, elapsed_ns) - time);
    block->count++;
    return at;
}

/* Adds a RESUME record to the next block. Its last field is the ENTER's list, which is copied as it
 * is. */
static void resume_call(struct cltape_trace_writer *writer, struct unfinished_call *call)
{
    uint8_t head[4 + 2 * CLTAPE_VARINT_MAX] = {CLTAPE_VALUE_LIST, CLTAPE_RESUME_ENTER + 1,
                                               CLTAPE_VALUE_NUMBER};
    uint8_t *end = cltape_varint_put(head + 3, call->number);
    *end = CLTAPE_VALUE_NUMBER;
    size_t head_size = (size_t)(cltape_varint_put(end + 1, call->start_ns) - head);
    uint8_t *at = begin_record(&writer->resumed, CLTAPE_RECORD_RESUME, call->thread, 0,
                               head_size + call->size);
    if (!at) {
        call->offset = call->size = 0;
        return;
    }
    memcpy(at, head, head_size);
    memcpy(at + head_size, writer->records.items.data + call->offset, call->size);
    call->offset = (size_t)(at + head_size - writer->resumed.items.data);
}

static void submit_records(struct cltape_trace_writer *writer, enum cltape_block_type type)
{
    struct cltape_buffer *calls = &writer->builder.calls;
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(calls, struct unfinished_call); i++)
        resume_call(writer, CLTAPE_ITEMS(calls, struct unfinished_call) + i);
    append_size(&writer->records.column, writer->records.column.size);
    submit(writer, &writer->records,
           (struct cltape_block){.type = (uint16_t)type, .synopsis = writer->builder.synopsis});
    writer->builder.synopsis = (struct cltape_synopsis){.totals = writer->builder.synopsis.totals};
    struct open_block empty = writer->records;
    writer->records = writer->resumed;
    writer->resumed = empty;
    writer->resumed_size = writer->records.items.size;
}

/* Chunks go first, so that no prefix of the file names a chunk that it lacks. */
void cltape_trace_writer_flush(struct cltape_trace_writer *writer)
{
    if (writer->records.items.size == writer->resumed_size)
        return;
    submit_chunks(writer);
    submit_records(writer, CLTAPE_BLOCK_RECORDS);
}

uint64_t cltape_trace_writer_size(const struct cltape_trace_writer *writer)
{
    return cltape_pipeline_size(writer->pipeline);
}

uint64_t cltape_trace_writer_settle(struct cltape_trace_writer *writer)
{
    cltape_trace_writer_flush(writer);
    submit_chunks(writer);
    cltape_pipeline_settle(writer->pipeline);
    return cltape_trace_writer_size(writer);
}

void cltape_trace_writer_sync(struct cltape_trace_writer *writer)
{
    cltape_trace_writer_flush(writer);
    cltape_pipeline_sync(writer->pipeline);
}

void cltape_trace_writer_add_chunk(struct cltape_trace_writer *writer, const void *bytes,
                                   size_t size)
{
    static const uint8_t padding[CLTAPE_CHUNK_ALIGNMENT];
    struct open_block *chunks = &writer->chunks;
    /* If the size limit or the disk cuts the file within later chunks, the calls before them must
     * already be in it. */
    if (writer->may_be_cut && chunks->items.size + size >= writer->full_block)
        cltape_trace_writer_flush(writer);
    cltape_buffer_append(&chunks->items, bytes, size);
    cltape_buffer_append(&chunks->items, padding, cltape_chunk_room(size) - size);
    append_size(&chunks->column, size);
    chunks->count++;
    if (chunks->items.size >= writer->full_block)
        submit_chunks(writer);
}

static void describe_function(struct cltape_trace_writer *writer, enum cltape_function_id id)
{
    struct cltape_arena arena = {0};
    struct cltape_record signature = {
        .type = CLTAPE_RECORD_SIGNATURE,
        .fields = cltape_signature_pack(&arena, &cltape_functions[id]),
    };
    writer->records.items.failed |= arena.failed;
    cltape_trace_writer_add(writer, &signature);
    cltape_arena_release(&arena);
}

void cltape_trace_writer_add_encoded(struct cltape_trace_writer *writer,
                                     const struct cltape_encoded_record *entry)
{
    if (entry->type == CLTAPE_RECORD_ENTER) {
        uint64_t id = cltape_encoded_first_number(entry->fields);
        if (id < CLTAPE_FUNCTION_COUNT && !writer->builder.functions[id])
            describe_function(writer, (enum cltape_function_id)id);
    }
    /* Records that raced each other may arrive a moment out of order. */
    uint64_t before_ns = writer->builder.synopsis.totals.time_ns;
    uint64_t time_ns = cltape_max(entry->time_ns, before_ns);
    size_t size = cltape_cursor_left(&entry->fields);
    uint8_t *at =
        begin_record(&writer->records, entry->type, entry->thread, time_ns - before_ns, size);
    if (!at)
        return;
    memcpy(at, entry->fields.at, size);
    synopsis_builder_add(&writer->builder, entry, writer->records.items.data,
                         writer->records.items.size - size);
    if (writer->records.items.size - writer->resumed_size >= writer->full_block)
        cltape_trace_writer_flush(writer);
}

void cltape_trace_writer_add(struct cltape_trace_writer *writer, const struct cltape_record *record)
{
    struct cltape_buffer encoded = {0};
    cltape_value_encode(&(struct cltape_encoder){.output = &encoded}, &record->fields);
    writer->records.items.failed |= encoded.failed;
    if (!encoded.failed)
        cltape_trace_writer_add_encoded(
            writer, &(struct cltape_encoded_record){record->type,
                                                    record->thread,
                                                    record->time_ns,
                                                    {encoded.data, encoded.data + encoded.size}});
    cltape_buffer_release(&encoded);
}

bool cltape_trace_writer_has_stopped(const struct cltape_trace_writer *writer)
{
    return writer->records.items.failed || cltape_pipeline_has_stopped(writer->pipeline);
}

struct cltape_written cltape_trace_writer_close(struct cltape_trace_writer *writer, bool complete)
{
    submit_chunks(writer);
    submit_records(writer, complete ? CLTAPE_BLOCK_LAST_RECORDS : CLTAPE_BLOCK_RECORDS);
    struct cltape_written written = cltape_pipeline_finish(writer->pipeline);
    struct open_block *blocks[] = {&writer->records, &writer->resumed, &writer->chunks};
    for (size_t i = 0; i < CLTAPE_COUNT_OF(blocks); i++) {
        cltape_buffer_release(&blocks[i]->items);
        cltape_buffer_release(&blocks[i]->column);
    }
    cltape_buffer_release(&writer->builder.calls);
    cltape_arena_release(&writer->builder.scratch);
    cltape_arena_release(&writer->builder.signatures);
    free(writer);
    return written;
}
