/* Reading, checking and salvaging. What is salvaged must be sound, and lose no good call. */
#include "tests/fuzz/fuzz.h"

#include "analysis/traces/repack.h"

#include <glib.h>

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    size_t changed = seed % 4 ? (seed % 4 == 1 ? fuzz_mutate_records
                                               : fuzz_mutate_block)(bytes, size, room, seed)
                              : 0;
    return changed ? changed : LLVMFuzzerMutate(bytes, size, room);
}

static void read_contents(struct cltape_reader *reader, const struct cltape_record *record)
{
    uint8_t piece[CLTAPE_CHUNK_SIZE + 1];
    struct cltape_error error;
    uint64_t size = cltape_content_size(record);
    cltape_reader_copy(reader, CLTAPE_FIELD(record, CONTENT_DATA), size / 2, piece,
                       MIN(sizeof piece, size - size / 2), &error);
}

static void skim(const char *path, uint64_t until_call)
{
    struct cltape_error error;
    struct cltape_record record;
    struct cltape_reader *reader = cltape_reader_open(path, &error);
    if (reader)
        cltape_reader_skim(reader, until_call);
    while (reader && cltape_reader_next(reader, &record, &error) == CLTAPE_READ_RECORD)
        if (cltape_record_has_content(record.type))
            read_contents(reader, &record);
    cltape_reader_close(reader);
}

static void salvage(const char *path)
{
    g_autofree char *output = fuzz_path("salvaged");
    struct cltape_error error;
    struct cltape_repacking result;
    struct cltape_inspection again;
    if (!cltape_repack(path, output, (struct cltape_repack_options){0}, &result, &error))
        return;
    g_assert_true(cltape_inspect(output, 0, &again, &error));
    g_assert_cmpstr(again.is_damaged ? again.damage.message : "", ==, "");
    g_assert_cmpuint(again.facts.totals.calls, ==, result.original.facts.totals.calls);
    remove(output);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum {
        RARELY = 32 /* repacking is slow */
    };
    const char *path = fuzz_file(bytes, size);
    struct cltape_error error;
    struct cltape_inspection inspection;
    cltape_inspect(path, 0, &inspection, &error);
    skim(path, size % 2 ? UINT64_MAX : 0);
    if (size % RARELY == 0)
        salvage(path);
    return 0;
}
