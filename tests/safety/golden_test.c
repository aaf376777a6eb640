/* The traces of every format version open and replay, for good. */
#include "tests/safety/guards.h"

#include "format/trace/container.h"

SUITE(golden);

/* Not every trace can be made to differ: one has no kernel, and the faulty driver does not reach
 * into a command buffer. */
static void check_mismatch(json_t *expected)
{
    const char *name = text_at(expected, "trace");
    if (number_at(expected, "outputs_checked") && !strstr(name, "command-buffer") &&
        !strstr(name, "repacked"))
        assert_verdict(
            replay_on_faulty(strstr(name, "watched") ? "FAULTY_CORRUPT=*" : "FAULTY_SKIP=*"),
            "mismatch");
}

static void check_trace(const char *folder, json_t *expected)
{
    run_ok("cp '%s/%s' " TRACE, folder, text_at(expected, "trace"));
    assert_status(run("cltape verify " TRACE), !flag_at(expected, "complete"));
    long long calls = number_at(trace_info(), "calls");
    assert_number(query_number("SELECT count(*) FROM calls"), calls);
    json_t *report = assert_verdict(replay_on_pocl(), text_at(expected, "verdict"));
    assert_number(number_at(report, "calls"), number_at(expected, "calls"));
    assert_number(number_at(report, "outputs_checked"), number_at(expected, "outputs_checked"));
    check_mismatch(expected);
}

Test(golden, traces_of_every_version_replay)
{
    for (int version = 1; version <= CLTAPE_FORMAT_VERSION; version++) {
        const char *folder = text("%s/../traces/format-%d", g_getenv("SOURCES"), version);
        const char *lines = read_file(text("%s/expected.jsonl", folder));
        assert_number(count_occurrences(run_ok("ls '%s'", folder)->out, ".cltape\n"),
                      count_occurrences(lines, "\n"));
        for (const char *line = lines; *line; line = strchr(line, '\n') + 1) {
            json_t *expected = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
            check_trace(folder, expected);
            json_decref(expected);
        }
    }
}
