/* What `cltape record` captures, what it says, and what it leaves alone. */
#include "tests/harness/harness.h"

SUITE(record);

Test(record, leaves_input_output_and_status_alone)
{
    write_file("input", "one\n\ttwo \xff\n");
    const struct run *recording = try_record("everyday echo 42 < input");
    assert_status(recording, 42);
    assert_text(recording->out, read_file("input"));
    assert_text(programs_errors(recording), read_file("input"));
    assert_contains(text_at(trace_info(), "ended"), "42");
}

Test(record, passes_arguments_as_they_are)
{
    assert_text(try_record("printf '[%%s]' '' 'a b' --json -o -- '*'")->out,
                "[][a b][--json][-o][--][*]");
}

Test(record, leaves_signals_alone)
{
    assert_text(record("everyday signal_state")->out, run_ok("everyday signal_state")->out);
}

Test(record, keeps_an_ignored_signal_ignored)
{
    const char *status = "grep -E '^Sig(Ign|Blk)' /proc/self/status";
    assert_text(run_ok("trap '' INT HUP; cltape record -o " TRACE " -- %s", status)->out,
                run_ok("trap '' INT HUP; %s", status)->out);
}

Test(record, leaves_nothing_but_the_trace)
{
    record("everyday three_calls");
    assert_text(run_ok("ls -A")->out, TRACE "\n");
    assert_text(run_ok("ls -A \"$TMPDIR\"")->out, "");
}

Test(record, closes_with_the_file_its_size_and_the_counts)
{
    const struct run *recording = record("mistakes probes_and_two_failures");
    assert_matches(recording->err,
                   text("\\Acltape: wrote t\\.cltape \\(%.1f kB, %lld calls, 2 failed\\)\\n\\z",
                        (double)file_size(TRACE) / 1000, number_at(trace_info(), "calls")));
}

Test(record, does_not_count_probes_as_failures)
{
    assert_contains(record("mistakes probes")->err, " 0 failed)");
}

Test(record, names_the_trace_itself_without_an_output)
{
    const struct run *recording = run_ok("cltape record -- everyday three_calls");
    const char *name = run_ok("printf %%s *.cltape")->out;
    assert_contains(recording->err, text("cltape: wrote %s ", name));
    run_ok("cltape info '%s'", name);
}

Test(record, numbers_the_traces_of_further_processes)
{
    const struct run *recording = record("sh -c 'everyday three_calls && everyday two_kernels'");
    assert_number(count_occurrences(recording->err, "cltape: wrote "), 2);
    assert_number(number_at(trace_info(), "calls"), 3);
    assert_contains(run_ok("cltape dump t.2.cltape")->out, "clEnqueueNDRangeKernel");
}

Test(record, writes_where_it_was_asked_if_the_program_changes_folder)
{
    record("sh -c 'mkdir elsewhere && cd elsewhere && everyday three_calls'");
    assert_text(run_ok("ls -A elsewhere")->out, "");
}

Test(record, keeps_an_existing_trace_when_nothing_is_recorded)
{
    record("everyday two_kernels");
    run_ok("cp " TRACE " before");
    const struct run *recording = try_record("false");
    assert_status(recording, 1);
    assert_contains(recording->err, "cltape: nothing was recorded: ");
    assert_contains(recording->err, TRACE " is an older trace");
    assert_status(try_record("no-such-program"), 2);
    run_ok("cmp before " TRACE);
}

Test(record, the_name_of_a_file_does_not_make_it_a_trace)
{
    run_ok("sh -c 'echo 1,2,3 >" TRACE "'");
    const struct run *recording = try_record("everyday three_calls");
    assert_status(recording, 2);
    assert_contains(recording->err, "would be lost");
    assert_text(run_ok("cat " TRACE)->out, "1,2,3\n");
}

Test(record, replaces_a_damaged_or_empty_trace)
{
    const char *const damages[] = {
        "dd if=/dev/zero bs=16 count=1 conv=notrunc of=", "truncate -s 5 ", "truncate -s 0 "};
    record("everyday three_calls");
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        run_ok("%s" TRACE, damages[i]);
        assert_lacks(record("everyday three_calls")->err, "older");
        assert_number(number_at(trace_info(), "calls"), 3);
    }
}

Test(record, replaces_an_existing_trace_with_a_new_one)
{
    record("everyday two_kernels");
    record("everyday three_calls");
    json_t *info = trace_info();
    assert_number(number_at(info, "calls"), 3);
    cr_assert(flag_at(info, "complete"));
}

Test(record, captures_arguments_and_results)
{
    record("mistakes probes_and_two_failures");
    json_t *calls = query("SELECT error, json_extract(args, '$.size') AS size FROM calls "
                          "WHERE function = 'clCreateBuffer' ORDER BY id");
    assert_text(json_as_text(calls), "[{\"error\": \"CL_INVALID_BUFFER_SIZE\", \"size\": 0}, "
                                     "{\"error\": null, \"size\": 1024}]");
    assert_number(query_number("SELECT result FROM calls WHERE function = 'clEnqueueReadBuffer'"),
                  -30);
}

Test(record, captures_threads)
{
    record("everyday flush_from_threads");
    assert_number(query_number("SELECT count(DISTINCT thread) FROM calls"), 4);
    assert_number(query_number("SELECT count(DISTINCT thread) FROM calls "
                               "WHERE function <> 'clFlush'"),
                  1);
}

Test(record, captures_times)
{
    const struct run *recording = record("everyday two_kernels");
    assert_number(query_number("SELECT count(*) FROM calls a JOIN calls b ON b.id = a.id + 1 "
                               "WHERE b.start_ns < a.start_ns + a.duration_ns"),
                  0);
    long long build =
        query_number("SELECT duration_ns FROM calls WHERE function = 'clBuildProgram'");
    cr_assert(build > 100000 && (double)build < recording->seconds * 1e9, "%lld ns", build);
}

Test(record, captures_the_identity_of_a_device_that_the_program_never_asked_about)
{
    record(ON_FAULTY "FAULTY_DEVICE_NAME=Abacus FAULTY_DRIVER_VERSION=9.87-beads "
                     "FAULTY_PLATFORM_NAME=Counting everyday two_kernels");
    const char *info = run_ok("cltape info " TRACE)->out;
    assert_contains(info, "Abacus");
    assert_contains(info, "9.87-beads");
    assert_contains(info, "Counting");
}

enum {
    MEGABYTE = 1 << 20,
    ROUNDS = 16, /* each sends a megabyte there and back */
};

static void check_bulk(const char *scenario, double least_megabytes, double most_megabytes)
{
    record("bulk %s", scenario);
    double megabytes = (double)file_size(TRACE) / MEGABYTE;
    cr_assert(megabytes >= least_megabytes && megabytes <= most_megabytes, "%.2f MB", megabytes);
    assert_number(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), ROUNDS);
    assert_verdict(replay_on_faulty("FAULTY_DROP=clEnqueueReadBuffer:%d", ROUNDS), "mismatch");
}

Test(record, stores_repeated_data_once)
{
    check_bulk("repeated", 1, 1.1);
}

Test(record, stores_all_of_distinct_data)
{
    check_bulk("noise", ROUNDS, ROUNDS + 0.2);
}

Test(record, compresses)
{
    check_bulk("compressible", 0, ROUNDS / 20.0);
}
