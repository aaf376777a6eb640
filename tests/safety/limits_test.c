/* A trace beyond a limit is refused at once and in little memory. One at the limit is read. */
#include "tests/safety/guards.h"

#include "tests/forge/forge.h"

SUITE(limits);

static void assert_refused(const char *excess)
{
    const char *const commands[] = {"verify", "info",   "dump",
                                    "errors", "replay", "index -o index.db"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const struct run *refusal =
            run("%scltape %s " TRACE " >/dev/null", with_little_memory(), commands[i]);
        assert_status(refusal, 2);
        assert_matches(refusal->err, text("%s is above the limit of \\d+", excess));
        cr_assert_lt(refusal->processor_seconds, *with_little_memory() ? 1 : 5, "%s",
                     run_describe(refusal));
    }
}

static void assert_read(void)
{
    run_ok("%scltape verify " TRACE, with_little_memory());
}

static void write_block(struct cltape_block block, size_t size)
{
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_autofree void *zeroes = g_malloc0(size);
    forge_block(file, block, zeroes, size);
    cr_assert(g_file_set_contents(TRACE, (char *)file->data, file->len, NULL));
}

Test(limits, of_blocks)
{
    write_block((struct cltape_block){CLTAPE_BLOCK_RECORDS, .raw_size = UINT32_MAX}, 4);
    assert_refused("a block's size in bytes");
    write_block((struct cltape_block){CLTAPE_BLOCK_CHUNKS, .raw_size = 12 + (8 << 20), .count = 1},
                4);
    assert_refused("a block's size in bytes");
    write_block((struct cltape_block){CLTAPE_BLOCK_RECORDS, .count = 1}, CLTAPE_LARGEST_BLOCK);
    assert_refused("a block's expansion factor");
    write_block((struct cltape_block){CLTAPE_BLOCK_CHUNKS, .count = 2}, 1 << 20);
    assert_refused("a block's expansion factor");
    write_block((struct cltape_block){CLTAPE_BLOCK_RECORDS, .count = 500}, 2000);
    assert_refused("records for each byte");
}

static void add_call(struct forgery *trace, uint64_t thread, bool returns)
{
    FORGE(trace, ENTER, thread, cltape_number(CLTAPE_ID_clFlush), cltape_number(0),
          cltape_number(0), cltape_null);
    if (returns)
        FORGE(trace, LEAVE, thread, cltape_number(0), cltape_null);
}

Test(limits, the_writer_keeps_the_most_repetitive_trace_within_them)
{
    static uint8_t chunk[CLTAPE_CHUNK_SIZE];
    g_autoptr(forgery) trace = forgery_load(NULL);
    for (int i = 0; i < 100000; i++)
        add_call(trace, 1, true);
    for (int i = 0; i < 200; i++)
        g_ptr_array_add(trace->chunks, g_bytes_new_static(chunk, sizeof chunk));
    forgery_save(trace, TRACE);
    assert_read();
}

Test(limits, of_calls_in_flight)
{
    g_autoptr(forgery) trace = forgery_load(NULL);
    for (uint64_t thread = 1; thread <= CLTAPE_MOST_OPEN_CALLS; thread++)
        add_call(trace, thread, false);
    forgery_save(trace, TRACE);
    assert_read();
    add_call(trace, 1, false);
    forgery_save(trace, TRACE);
    assert_refused("calls in flight");
}

Test(limits, of_devices)
{
    g_autoptr(forgery) trace = forgery_load(NULL);
    for (uint64_t serial = 1; serial <= CLTAPE_MOST_DEVICES + 1; serial++)
        FORGE(trace, DEVICE, 1, cltape_handle(cltape_id_make(CLTAPE_DEVICE, serial)),
              cltape_list_of(NULL, 0), cltape_null, cltape_null);
    forgery_save(trace, TRACE);
    assert_refused("devices");
    trace->records->len--;
    forgery_save(trace, TRACE);
    assert_read();
}

static void write_note(struct forgery *trace, struct cltape_value text, struct cltape_value extra,
                       int count)
{
    struct cltape_value fields[] = {cltape_number(CLTAPE_NOTE_DOUBT), text, extra};
    struct cltape_record note = {CLTAPE_RECORD_NOTE,
                                 .fields = cltape_list_of(fields, G_N_ELEMENTS(fields))};
    for (g_array_set_size(trace->records, 0); count--;)
        g_array_append_val(trace->records, note);
    forgery_save(trace, TRACE);
}

Test(limits, of_nesting)
{
    g_autoptr(forgery) trace = forgery_load(NULL);
    struct cltape_value lists[CLTAPE_DEEPEST_LIST + 1] = {0};
    for (size_t i = 0; i < CLTAPE_DEEPEST_LIST; i++)
        lists[i] = cltape_list_of(&lists[i + 1], 1);
    write_note(trace, cltape_text(""), lists[1], 1);
    assert_read();
    write_note(trace, cltape_text(""), lists[0], 1);
    assert_refused("nesting of lists");
}

Test(limits, of_values_in_a_record)
{
    enum {
        SIDE = 3000
    };
    g_autoptr(forgery) trace = forgery_load(NULL);
    struct cltape_value row = cltape_list(&trace->arena, SIDE),
                        square = cltape_list(&trace->arena, SIDE);
    for (size_t i = 0; i < SIDE; i++)
        square.items[i] = row;
    write_note(trace, cltape_text(""), square, 1);
    assert_refused("a record's size in bytes");
}

/* Makes a value that names one chunk again and again. */
static struct cltape_value repetition(struct forgery *trace, uint64_t size)
{
    static uint8_t chunk[CLTAPE_CHUNK_SIZE];
    g_ptr_array_add(trace->chunks,
                    g_bytes_new_static(memset(chunk, 'x', sizeof chunk), sizeof chunk));
    size_t count = size / CLTAPE_CHUNK_SIZE;
    return (struct cltape_value){CLTAPE_VALUE_DATA, size, count,
                                 .chunks = fixture_own(g_new0(uint64_t, count), g_free)};
}

Test(limits, of_unpacked_data)
{
    g_autoptr(forgery) trace = forgery_load(NULL);
    write_note(trace, repetition(trace, UINT64_C(64) << 30), cltape_null, 1);
    assert_refused("a record's size in bytes");
    write_note(trace, cltape_text(""), repetition(trace, 64 << 10), 7000);
    forge_least_padding(TRACE);
    assert_read();
    write_note(trace, cltape_text(""), repetition(trace, 8 << 20), 1000);
    forge_least_padding(TRACE);
    assert_refused("expansion factor of sources and arguments");
}

Test(limits, a_source_that_is_named_again_and_again_stays_within_them)
{
    g_autoptr(forgery) trace = forgery_load(NULL);
    write_note(trace, cltape_text(""), repetition(trace, 8 << 20), 150);
    run_ok("cltape repack " TRACE);
    assert_read();
    forge_least_padding(TRACE);
    assert_status(run("cltape verify " TRACE), 2);
}

Test(limits, of_the_size_of_calls_in_flight)
{
    g_autoptr(forgery) trace = forgery_load(NULL);
    struct cltape_value surplus = repetition(trace, 32 << 20);
    for (uint64_t thread = 1; thread <= 40; thread++)
        FORGE(trace, ENTER, thread, cltape_number(CLTAPE_ID_clFlush), cltape_number(0),
              cltape_number(0), cltape_null, surplus);
    forgery_save(trace, TRACE);
    const struct run *refusal = run("%scltape verify " TRACE, with_little_memory());
    assert_status(refusal, 2);
    assert_contains(refusal->err, "the size in bytes of the calls in flight");
}

/* Within the limits, memory grows with the file. ASan itself needs more than this test allows. */
PLAIN_TEST(limits, running_out_of_memory_is_an_error_and_no_crash)
{
    g_autoptr(forgery) trace = forgery_load(NULL);
    write_note(trace, repetition(trace, 100 << 20), cltape_null, 1);
    const struct run *refusal = run("prlimit --as=200000000 cltape info " TRACE);
    assert_status(refusal, 2);
    assert_contains(refusal->err, "out of memory");
}
