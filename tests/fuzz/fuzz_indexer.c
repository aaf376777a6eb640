/* All that reads a trace without a driver. No control character may reach a line of the dump. */
#include "tests/fuzz/fuzz.h"

#include "analysis/index/indexer.h"
#include "analysis/reports/call_details.h"
#include "analysis/reports/dump.h"
#include "analysis/reports/summary.h"
#include "analysis/traces/cut.h"
#include "common/text.h"
#include "model/graph/graph.h"

#include <sqlite3.h>

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    return (seed % 16 ? fuzz_mutate_records : fuzz_mutate_block)(bytes, size, room, seed);
}

static void dump(const char *path, enum cltape_notation notation, uint64_t first)
{
    struct cltape_error error;
    struct cltape_dump *lines =
        cltape_dump_open(path, (struct cltape_call_range){first, UINT64_MAX}, notation, &error);
    for (const char *line; lines && (line = cltape_dump_next(lines, &error));) {
        g_autofree char *harmless = cltape_escape_controls(line, -1);
        g_assert_cmpstr(line, ==, harmless);
        g_assert_null(strchr(line, '\n'));
    }
    if (lines)
        cltape_dump_close(lines);
}

/* As minimize and extract do. */
static void cut(const char *path, uint64_t call)
{
    struct cltape_error error;
    G_GNUC_UNUSED g_autoptr(cltape_call_details) call_details =
        cltape_call_details_take(path, call, cltape_id_make(CLTAPE_MEM, 1), &error);
    g_autoptr(cltape_graph) graph = cltape_graph_create(path, call, &error);
    if (!graph)
        return;
    g_autofree bool *calls = cltape_selection_through(graph, 0);
    g_autofree char *output = fuzz_path("cut");
    struct cltape_cut_result result;
    cltape_selection_slice(graph, calls, call);
    cltape_selection_add_allocations(graph, calls, call);
    cltape_selection_complete(graph, calls);
    cltape_cut_write(graph, &(struct cltape_cut){.calls = calls, .subject = call}, output, &result,
                     &error);
    remove(output);
}

static void write_timeline(const char *path)
{
    struct cltape_error error;
    FILE *nowhere = fopen("/dev/null", "we");
    cltape_timeline_write(path, nowhere, &error);
    fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_file(bytes, size);
    struct cltape_error error;
    struct cltape_summary *summary = cltape_summary_create(path, &error);
    if (!summary)
        return 0;
    uint64_t calls = summary->file.totals.calls, choice = summary->file.fingerprint;
    cltape_summary_destroy(summary);
    sqlite3 *database;
    bool is_sound = cltape_index_write(path, ":memory:", &database, &error) == CLTAPE_INDEXED;
    sqlite3_close(database);
    if (!is_sound || !calls)
        return 0;

    uint64_t call = 1 + choice / 4 % calls;
    if (choice % 4 == 0)
        write_timeline(path);
    else if (choice % 4 == 1)
        dump(path, size % 2 ? CLTAPE_NOTATION_JSON : CLTAPE_NOTATION_PLAIN, size % 3 ? 1 : call);
    else
        cut(path, call);
    return 0;
}
