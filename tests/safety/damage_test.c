/* Files that were cut short, corrupted or wrapped on their way. */
#include "tests/safety/guards.h"

#include <stdio.h>
#include <stdlib.h>

SUITE(damage);

/* With --sync, each launch ends a block. */
static size_t record_in_blocks(void)
{
    run_ok("cltape record --sync -o " TRACE " -- heartbeat beat pulse 6");
    return file_size(TRACE);
}

static void flip_bit(size_t offset)
{
    FILE *file = fopen(TRACE, "r+b");
    cr_assert(file && fseek(file, (long)offset, SEEK_SET) == 0);
    int byte = fgetc(file);
    cr_assert(fseek(file, (long)offset, SEEK_SET) == 0 && fputc(byte ^ 1, file) != EOF);
    fclose(file);
}

static json_t *verify(const char *trace, int status, const char *state)
{
    const struct run *check = run("cltape verify %s --json", trace);
    assert_status(check, status);
    assert_text(text_at(json_of(check), "state"), state);
    return json_of(check);
}

Test(damage, a_whole_trace_passes)
{
    record_in_blocks();
    assert_number(number_at(verify(TRACE, 0, "whole"), "calls"), number_at(trace_info(), "calls"));
    assert_matches(run_ok("cltape verify " TRACE)->out, "^t.cltape: whole, with \\d+ calls$");
    const struct run *several =
        run("head -c 999 " TRACE " >part; cltape verify " TRACE " part --json");
    assert_status(several, 1);
    assert_text(text_at(json_of(several), "1.state"), "incomplete");
    assert_status(run("cltape verify absent " TRACE), 2);
}

Test(damage, a_cut_trace_replays_as_far_as_it_goes)
{
    size_t size = record_in_blocks(), cuts[] = {1, 15, 16, 100, size / 2, size * 3 / 4, size - 1};
    long long calls = 0;
    run_ok("mv " TRACE " whole");
    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
        run_ok("head -c %zu whole >" TRACE, cuts[i]);
        long long before = calls;
        calls = number_at(verify(TRACE, 1, "incomplete"), "calls");
        cr_assert_geq(calls, before);
        assert_contains(run_ok("cltape info " TRACE)->out, "incomplete");
        assert_contains(run_ok("cltape dump " TRACE)->err, "incomplete");
        assert_contains(run_ok("cltape index " TRACE " -o index.db")->err, "incomplete");
        json_t *report = assert_verdict(replay_on_pocl(), calls ? "match" : "unsupported");
        assert_number(number_at(report, "calls"), calls);
        cr_assert_not(flag_at(report, "complete"));
    }
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:5"), "mismatch");
}

Test(damage, the_last_launch_of_a_cut_trace_is_run)
{
    run_ok("cltape record --sync -o " TRACE " -- everyday kernel_prints && truncate -s -1 " TRACE);
    assert_contains(replay_on_pocl()->err, "hello from a kernel");
}

/* Other threads load the blocks of such a trace before the reader asks for them. */
Test(damage, is_found_among_many_blocks_of_data)
{
    record("bulk noise");
    flip_bit(file_size(TRACE) * 3 / 4);
    verify(TRACE, 2, "damaged");
    const struct run *refusal = replay_on_pocl();
    assert_status(refusal, 2);
    assert_contains(refusal->err, "damaged");
}

Test(damage, zeroes_at_the_end_are_what_was_never_written)
{
    size_t size = record_in_blocks();
    run_ok("head -c %zu " TRACE " >cut && cp cut blank && truncate -s %zu blank", size / 2, size);
    assert_number(number_at(verify("blank", 1, "incomplete"), "calls"),
                  number_at(verify("cut", 1, "incomplete"), "calls"));
    run_ok("tail -c 100 " TRACE " >>blank");
    verify("blank", 2, "damaged");
}

Test(damage, a_flipped_bit_is_placed_and_never_blamed_on_the_driver)
{
    size_t size = record_in_blocks(), places[] = {0, 5, 9, 13, 17, 60, size / 2, size - 1};
    const char *const commands[] = {"replay --on \"$FAULTY\",FAULTY_CORRUPT=increment",
                                    "info",
                                    "dump",
                                    "errors",
                                    "diff --good pocl.icd --bad \"$FAULTY\"",
                                    "export --timeline out"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        flip_bit(places[i]);
        long long offset = number_at(verify(TRACE, 2, "damaged"), "offset");
        cr_assert(offset <= (long long)places[i] && (long long)places[i] < offset + 100000);
        for (size_t at = 0; at < G_N_ELEMENTS(commands); at++) {
            const struct run *refusal = run("cltape %s " TRACE, commands[at]);
            assert_status(refusal, 2);
            assert_contains(refusal->err, text("is damaged at offset %lld:", offset));
            assert_text(refusal->out, "");
        }
        flip_bit(places[i]);
    }
}

Test(damage, repack_salvages_the_good_part_and_keeps_the_rest)
{
    flip_bit(record_in_blocks() * 3 / 4);
    long long calls = number_at(verify(TRACE, 2, "damaged"), "calls");
    assert_contains(run_ok("cp " TRACE " original && cltape repack " TRACE)->err, "salvaged");
    run_ok("cmp original " TRACE ".damaged");
    assert_number(number_at(verify(TRACE, 1, "incomplete"), "calls"), calls);
    cr_assert_geq(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), 3);
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:3"), "mismatch");

    assert_status(run("cp original " TRACE " && cltape repack " TRACE), 2);
    run_ok("cmp original " TRACE);
}

Test(damage, a_bad_header_or_bytes_at_the_end_cost_no_call)
{
    record("everyday three_calls");
    run_ok("echo more >>" TRACE);
    flip_bit(2);
    cr_assert(flag_at(json_of(run_ok("cltape repack " TRACE " -o good --json")), "salvaged"));
    assert_number(number_at(verify("good", 0, "whole"), "calls"), 3);
}

Test(damage, repack_writes_nothing_if_no_call_is_good)
{
    record("everyday three_calls");
    flip_bit(20);
    assert_status(run("cltape repack " TRACE " -o good"), 2);
    cr_assert_not(file_exists("good"));
}

Test(damage, a_wrapped_trace_is_named_as_such)
{
    const char *const cases[][2] = {
        {"gzip -c " TRACE, "gzip.*gunzip"},
        {"tar c " TRACE, "tar archive"},
        {"git init -q . && git add " TRACE " && git archive --format=zip $(git write-tree)",
         "zip archive.*unzip"},
        {"sed 's/$/\\r/' " TRACE, "copied as text"},
        {"echo version https://git-lfs.github.com/spec/v1", "git lfs pull"},
    };
    record("everyday three_calls");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_ok("(%s) >wrapped.cltape", cases[i][0]);
        const struct run *refusal = run("cltape replay wrapped.cltape");
        assert_status(refusal, 2);
        assert_matches(refusal->err, cases[i][1]);
    }
    assert_contains(run("cat " TRACE " | cltape info /dev/stdin")->err, "is a pipe");
}

#define AWKWARD "'Björn s 写真/ein Fehler (1).cltape'"

Test(damage, a_database_does_not_pass_for_a_trace)
{
    run_ok("cltape index " GOLDEN("buffers") " -o " TRACE);
    const struct run *query = run("cltape query " TRACE " 'SELECT 1'");
    assert_status(query, 2);
    assert_contains(query->err, "it is a database");
    verify(TRACE, 2, "unreadable");
}

Test(damage, awkward_names_and_read_only_folders)
{
    const char *const commands[] = {"verify", "info",   "dump",
                                    "errors", "replay", "repack -o \"$TMPDIR\"/ü"};
    run_ok("mkdir 'Björn s 写真' && cltape record -o " AWKWARD
           " -- everyday two_kernels && chmod -R a-w .");
    g_autofree char *here = g_get_current_dir();
    g_setenv("XDG_CACHE_HOME", here, true);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        run_ok("%scltape %s " AWKWARD, without_privileges(), commands[i]);
    assert_contains(
        run_ok("%scltape query " AWKWARD " 'SELECT kernel FROM calls'", without_privileges())->out,
        "add");
    const struct run *in_place = run("%scltape repack " AWKWARD, without_privileges());
    assert_status(in_place, 2);
    assert_contains(in_place->err, "写真/ein Fehler (1).cltape: Permission denied");
    run_ok("chmod -R u+w .");
}
