/* Programs that load the binaries that an earlier build gave them. */
#include "tests/programs/checks.h"

SUITE(binaries);

#define CACHING "program_kinds cached_binary"
#define WITHOUT_FALLBACK "program_kinds cached_binary_or_nothing"

static const struct run *record_from_source(const char *command)
{
    return run("cltape record --from-source -o " TRACE " -- %s", command);
}

static void check_replays(void)
{
    check_match(TRACE);
    check_increments_matter("FAULTY_CORRUPT");
}

static void check_portable(const struct run *recording)
{
    assert_lacks(recording->err, "warning");
    cr_assert_not(flag_at(trace_info(), "tied_to_driver"));
    assert_number(length_at(trace_info(), "warnings"), 0);
    check_replays();
}

Test(binaries, a_first_run_builds_from_source)
{
    check_portable(record(CACHING));
}

Test(binaries, a_second_run_is_tied_to_its_driver)
{
    run_ok(CACHING);
    assert_matches(record_unchanged(CACHING)->err, "tied to.*--from-source");
    cr_assert(flag_at(trace_info(), "tied_to_driver"));
    assert_matches(run_ok("cltape info " TRACE)->out, "(?s)tied to.*--from-source");
    run_ok("rm kernel.bin");
    check_replays();
}

Test(binaries, a_driver_that_refuses_the_binary_is_not_blamed)
{
    run_ok(CACHING);
    record(CACHING);
    use_pocl_7_1();
    assert_contains(text_at(assert_verdict(replay_in_place(), "unsupported"), "reason"),
                    "--from-source");
}

Test(binaries, a_binary_that_the_trace_saw_made_is_linked_to_its_source)
{
    check_portable(record_unchanged("program_kinds binary_round_trip"));
    assert_number(count_calls("clCreateProgramWithBinary"), 1);
}

Test(binaries, from_source_makes_the_program_fall_back)
{
    const char *output = run_ok(CACHING)->out;
    const struct run *recording = record_from_source(CACHING);
    assert_status(recording, 0);
    assert_text(recording->out, output);
    assert_number(count_calls("clCreateProgramWithSource"), 1);
    check_portable(recording);
}

Test(binaries, from_source_accepts_a_binary_that_the_trace_saw_made)
{
    const struct run *recording = record_from_source("program_kinds binary_round_trip");
    assert_status(recording, 0);
    check_portable(recording);
}

Test(binaries, from_source_without_a_fallback_says_what_to_do)
{
    run_ok(CACHING " && " WITHOUT_FALLBACK);
    const struct run *recording = record_from_source(WITHOUT_FALLBACK);
    assert_status(recording, 1);
    assert_matches(recording->err, "--from-source refused.*cache");
}
