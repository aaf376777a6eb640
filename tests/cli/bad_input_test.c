/* Bad input gets one clear message and status 2. */
#include "tests/harness/harness.h"

#include <stdio.h>
#include <xxhash.h>

SUITE(bad_input);

/* The file header, as docs/format.md gives it. */
struct header {
    char magic[8];
    uint32_t version;
    uint32_t checksum;
};

static void assert_refused(const char *arguments, const char *pattern)
{
    const struct run *refusal = run("cltape %s", arguments);
    assert_status(refusal, 2);
    assert_text(refusal->out, "");
    assert_matches(refusal->err, "\\Acltape: ");
    assert_lacks(refusal->err, "\ncltape: ");
    assert_matches(refusal->err, pattern);
}

static void assert_all_commands_refuse(const char *file, const char *pattern)
{
    const char *const commands[][2] = {
        {"replay", ""}, {"replay", "--json"},    {"info", ""},           {"dump", ""},
        {"errors", ""}, {"query", "'SELECT 1'"}, {"index", "-o out.db"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_refused(text("%s %s %s", commands[i][0], file, commands[i][1]), pattern);
    cr_assert_not(file_exists("out.db"));
}

static void access_trace(long offset, void *bytes, size_t size, bool writing)
{
    FILE *file = fopen(TRACE, "r+b");
    cr_assert(file && fseek(file, offset, SEEK_SET) == 0);
    cr_assert_eq(writing ? fwrite(bytes, size, 1, file) : fread(bytes, size, 1, file), 1);
    fclose(file);
}

static void flip_bit(size_t offset)
{
    unsigned char byte = 0;
    access_trace((long)offset, &byte, 1, false);
    byte ^= 1;
    access_trace((long)offset, &byte, 1, true);
}

Test(bad_input, a_missing_file)
{
    assert_all_commands_refuse("absent.cltape", "absent\\.cltape.*No such file");
}

Test(bad_input, not_a_trace)
{
    write_file("notes.txt", "This text is longer than a trace's header.\n");
    assert_all_commands_refuse("notes.txt", "notes\\.txt.*not a .*trace");
}

Test(bad_input, an_empty_file)
{
    write_file("empty.cltape", "");
    assert_all_commands_refuse("empty.cltape", "empty\\.cltape");
}

Test(bad_input, a_folder)
{
    run_ok("mkdir folder");
    assert_all_commands_refuse("folder", "folder");
}

Test(bad_input, a_newer_format)
{
    struct header header = {0};
    record("everyday three_calls");
    access_trace(0, &header, sizeof(header), false);
    header.version = GUINT32_TO_LE(999);
    header.checksum = GUINT32_TO_LE(XXH3_128bits(&header, offsetof(struct header, checksum)).low64);
    access_trace(0, &header, sizeof(header), true);
    assert_all_commands_refuse(TRACE, "999");
    assert_refused("info " TRACE, "newer|upgrade|update");
}

Test(bad_input, a_damaged_trace_never_matches)
{
    enum {
        PLACES = 12
    };
    record("everyday two_kernels");
    for (size_t i = 0; i < PLACES; i++) {
        size_t offset = sizeof(struct header) +
                        (file_size(TRACE) - sizeof(struct header) - 1) * i / (PLACES - 1);
        flip_bit(offset);
        const struct run *replay = replay_on_pocl();
        assert_status(replay, 2);
        assert_contains(replay->err, "damaged");
        flip_bit(offset);
    }
    assert_verdict(replay_on_pocl(), "match");
}

Test(bad_input, a_trace_cut_short_is_read_as_far_as_it_goes)
{
    record("bulk noise");
    long long all = number_at(trace_info(), "calls");
    run_ok("truncate -s -1 " TRACE);
    json_t *info = trace_info();
    cr_assert_not(flag_at(info, "complete"));
    cr_assert_leq(number_at(info, "calls"), all);
    assert_number(query_number("SELECT count(*) FROM calls"), number_at(info, "calls"));
    assert_contains(run_ok("cltape info " TRACE)->out, "cut short");
    assert_contains(run("cltape replay " TRACE " 2>&1")->out, "cut short");
}

Test(bad_input, an_unknown_device_or_driver)
{
    record("everyday three_calls");
    assert_refused("replay " TRACE " --on abacus", "abacus");
    assert_refused("replay " TRACE " --on gpu", "gpu");
    assert_refused("replay " TRACE " --on 99", "99");
    assert_refused("replay " TRACE " --on absent.icd", "absent\\.icd");
    assert_refused("replay " TRACE " --on absent/folder", "absent/folder");
    assert_refused("devices --on abacus", "abacus");
}

Test(bad_input, an_unwritable_trace_is_refused_before_the_program_runs)
{
    run_ok("mkdir folder && touch file");
    assert_refused("record -o absent/t.cltape -- touch ran", "absent/t\\.cltape");
    assert_refused("record -o file/t.cltape -- touch ran", "file/t\\.cltape");
    assert_refused("record -o folder -- touch ran", "folder");
    cr_assert_not(file_exists("ran"));
}

Test(bad_input, an_unwritable_index)
{
    record("everyday three_calls");
    assert_refused("index " TRACE " -o absent/calls.db", "absent/calls\\.db");
}

Test(bad_input, an_index_does_not_replace_its_trace)
{
    record("everyday three_calls");
    assert_refused("index " TRACE " -o ./" TRACE, "t\\.cltape");
    assert_number(number_at(trace_info(), "calls"), 3);
}

Test(bad_input, a_command_that_cannot_start)
{
    write_file("plain", "");
    assert_refused("record -o " TRACE " -- no-such-program", "no-such-program");
    assert_refused("record -o " TRACE " -- ./plain", "plain.*Permission denied");
    cr_assert_not(file_exists(TRACE));
}

Test(bad_input, bad_sql)
{
    record("everyday three_calls");
    assert_refused("query " TRACE " 'SELEKT 1'", "SELEKT");
    assert_refused("query " TRACE " 'SELECT * FROM nowhere' --json", "nowhere");
    assert_refused("query " TRACE " 'SELECT colour FROM calls'", "colour");
}

Test(bad_input, bad_usage)
{
    record("everyday three_calls");
    assert_refused("rewind", "rewind");
    assert_refused("info " TRACE " --loud", "--loud");
    assert_refused("info", "(?i)trace");
    assert_refused("record", "(?i)command|program|CMD");
    assert_refused("query " TRACE, "SQL");
    assert_refused("index " TRACE, "-o");
    assert_refused("dump " TRACE " --calls some", "some");
    assert_refused("dump " TRACE " --calls 3-1", "3-1");
    assert_refused("replay " TRACE " --timeout soon", "soon");
    assert_refused("replay " TRACE " --on", "--on");
    assert_status(run("cltape"), 2);
}

Test(bad_input, asking_for_help_is_not_bad_usage)
{
    const char *const commands[] = {"record", "replay", "info",  "dump",
                                    "errors", "query",  "index", "devices"};
    const char *overview = run_ok("cltape --help")->out;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        assert_contains(overview, commands[i]);
        assert_contains(run_ok("cltape %s --help", commands[i])->out, commands[i]);
    }
}
