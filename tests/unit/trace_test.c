/* The container: what is written is read back, any prefix opens, and no damage goes unnoticed. */
#include "format/trace/inspection.h"
#include "format/trace/writer.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <unistd.h>

enum {
    CALLS = 3,
    DATA_SIZE = CLTAPE_CHUNK_SIZE + 5
};

static char *path, *contents;
static size_t size;

static void add(struct cltape_trace_writer *writer, enum cltape_record_type type,
                struct cltape_value *fields, size_t count)
{
    cltape_trace_writer_add(
        writer, &(struct cltape_record){
                    .type = type, .thread = 1, .fields = cltape_list_of(fields, count)});
}

#define ADD(writer, type, ...)                                              \
    add(writer, CLTAPE_RECORD_##type, (struct cltape_value[]){__VA_ARGS__}, \
        G_N_ELEMENTS(((struct cltape_value[]){__VA_ARGS__})))

static void add_output(struct cltape_trace_writer *writer)
{
    static const uint8_t zeroes[CLTAPE_CHUNK_SIZE];
    cltape_trace_writer_add_chunk(writer, "tail!", DATA_SIZE - sizeof zeroes);
    cltape_trace_writer_add_chunk(writer, zeroes, sizeof zeroes);
    struct cltape_arena arena = {0};
    struct cltape_layout layout = cltape_layout_linear(4096, DATA_SIZE);
    struct cltape_value data = {
        .type = CLTAPE_VALUE_DATA, .number = DATA_SIZE, .count = 2, .chunks = (uint64_t[]){1, 0}};
    ADD(writer, OUTPUT, cltape_number(1), cltape_null, cltape_number(0),
        cltape_numbers_pack(&arena, &layout, CLTAPE_LAYOUT_FIELD_COUNT),
        cltape_numbers_pack(&arena, (uint64_t[]){0, DATA_SIZE}, 2), data);
    cltape_arena_release(&arena);
}

/* A block for each call; the last one never returns. */
static void write_trace(void)
{
    struct cltape_trace_writer *writer = cltape_trace_writer_create(
        fdopen(g_file_open_tmp(NULL, &path, NULL), "wb"), &(struct cltape_packing){.cores = 2});
    add_output(writer);
    for (uint64_t call = 1; call <= CALLS; call++) {
        cltape_trace_writer_flush(writer);
        ADD(writer, ENTER, cltape_number(CLTAPE_ID_clFlush), cltape_number(0), cltape_number(0),
            cltape_handle(cltape_id_make(CLTAPE_QUEUE, call)));
        if (call < CALLS)
            ADD(writer, LEAVE, cltape_number(cltape_zigzag(-call)), cltape_null);
    }
    struct cltape_written written = cltape_trace_writer_close(writer, true);
    cr_assert_eq(written.failure, 0);
    cr_assert(g_file_get_contents(path, &contents, &size, NULL));
    cr_assert_eq(size, written.size);
}

static void remove_trace(void)
{
    unlink(path);
    g_free(path);
    g_free(contents);
}

TestSuite(trace, .init = write_trace, .fini = remove_trace);

static void check_record(struct cltape_reader *reader, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    struct cltape_error error;
    if (record->type == CLTAPE_RECORD_OUTPUT) {
        char bytes[7];
        cr_assert(cltape_reader_copy(reader, CLTAPE_FIELD(record, CONTENT_DATA),
                                     DATA_SIZE - sizeof bytes, bytes, sizeof bytes, &error));
        cr_assert_arr_eq(bytes, "\0\0tail!", sizeof bytes);
    } else if (record->type == CLTAPE_RECORD_LEAVE) {
        cr_assert_str_eq(call->function->name, "clFlush");
        cr_assert_eq(CLTAPE_ARG_ID(call, command_queue),
                     cltape_id_make(CLTAPE_QUEUE, call->number));
        cr_assert_eq(call->returned, call->number < CALLS);
        cr_assert_eq(call->status, call->returned ? -(int)call->number : CL_SUCCESS);
    }
}

/* The number of calls in the first `length` bytes of `contents`, or -1 if they are refused. */
static int count_calls(size_t length, bool *complete)
{
    unlink(path); /* GLib would wait for the disk before replacing a file */
    cr_assert(g_file_set_contents(path, contents, (gssize)length, NULL));
    struct cltape_error error;
    struct cltape_reader *reader = cltape_reader_open(path, &error);
    int calls = -1;
    if (reader && cltape_reader_verify(reader, &error)) {
        struct cltape_record record;
        enum cltape_read_result result;
        for (calls = 0;
             (result = cltape_reader_next(reader, &record, &error)) == CLTAPE_READ_RECORD;) {
            check_record(reader, &record);
            calls += record.type == CLTAPE_RECORD_LEAVE;
        }
        cr_assert_eq(result, CLTAPE_READ_DONE, "%s", error.message);
        *complete = cltape_reader_facts(reader)->complete;
    }
    cltape_reader_close(reader);
    return calls;
}

Test(trace, is_read_back_whole)
{
    bool complete = false;
    cr_assert_eq(count_calls(size, &complete), CALLS);
    cr_assert(complete);
}

Test(trace, opens_when_cut_at_any_byte)
{
    int calls = 0;
    for (size_t length = 1; length < size; length++) {
        bool complete = true;
        int found = count_calls(length, &complete);
        cr_assert(found >= calls && !complete, "cut at %zu", length);
        calls = found;
    }
    cr_assert_eq(calls, CALLS - 1);
}

Test(trace, is_refused_with_any_bit_flipped)
{
    bool complete;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        uint8_t *byte = (uint8_t *)&contents[bit / 8], mask = (uint8_t)(1U << bit % 8);
        *byte ^= mask;
        cr_assert_eq(count_calls(size, &complete), -1, "bit %zu", bit);
        struct cltape_inspection inspection;
        struct cltape_error error;
        cr_assert(cltape_inspect(path, 0, &inspection, &error) && inspection.is_damaged, "bit %zu",
                  bit);
        cr_assert_leq(inspection.damage_offset, bit / 8);
        *byte ^= mask;
    }
}
