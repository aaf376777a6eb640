#include "model/composing/composer.h"

#include <glib.h>
#include <stdlib.h>

bool cltape_composer_open(struct cltape_composer *composer, const char *source)
{
    cltape_reader_close(composer->reader);
    composer->reader = cltape_reader_open(source, composer->error);
    composer->position = 0;
    if (composer->reader)
        cltape_reader_use_cores(composer->reader, g_get_num_processors());
    if (!composer->dictionary && !(composer->dictionary = cltape_dictionary_create(0)))
        g_error("out of memory");
    composer->has_failed |= !composer->reader;
    return composer->reader;
}

void cltape_composer_release(struct cltape_composer *composer)
{
    cltape_reader_close(composer->reader);
    cltape_arena_release(&composer->arena);
    free(composer->dictionary);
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
        cltape_trace_writer_add_chunk(composer->writer, chunk, length);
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
    struct cltape_record record = {
        type, composer->record.thread, composer->record.time_ns,
        composer->dictionary ? with_own_chunks(composer, fields) : fields, NULL};
    cltape_trace_writer_add(composer->writer, &record);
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

uint64_t cltape_composer_add_call(struct cltape_composer *composer, const struct cltape_call *call)
{
    uint64_t number = cltape_composer_enter(composer, call);
    cltape_composer_leave(composer, call);
    return number;
}

void cltape_composer_add_note(struct cltape_composer *composer, enum cltape_note_kind kind,
                              const char *text)
{
    struct cltape_value fields[] = {cltape_number(kind), cltape_text(text)};
    cltape_composer_add(composer, CLTAPE_RECORD_NOTE, cltape_list_of(fields, G_N_ELEMENTS(fields)));
}
