/* Buffers, images, samplers and pipes. */
#include "tests/programs/checks.h"

SUITE(host_memory);

SCENARIO(host_memory, use_host_ptr_mapped)
SCENARIO(host_memory, use_host_ptr_in_place)
SCENARIO(host_memory, use_host_ptr_released_while_busy)
SCENARIO(host_memory, alloc_host_ptr)
SCENARIO(host_memory, host_access_flags)
SCENARIO(host_memory, overlapping_sub_buffers)
SCENARIO(host_memory, overlapping_read_maps)
SCENARIO(host_memory, neighbouring_write_maps)
SCENARIO(host_memory, rectangles_with_holes)
SCENARIO(host_memory, created_with_properties)

/* glibc fills fresh memory with the complement of MALLOC_PERTURB_, so the two runs differ there. */
Test(host_memory, bytes_that_nothing_wrote_are_no_difference)
{
    record("env MALLOC_PERTURB_=1 host_memory partly_initialised");
    g_setenv("MALLOC_PERTURB_", "2", true);
    check_match(TRACE);
    check_increments_matter("FAULTY_CORRUPT");
}

SCENARIO(host_memory, use_host_ptr_without_mapping)
SCENARIO(host_memory, use_host_ptr_poked)
SCENARIO(host_memory, use_host_ptr_poked_behind_user_event)

#define OTHER_PLATFORM "FAULTY_CORRUPT=increment," OTHER_VENDOR

static void assert_undecided(const struct run *replay, const char *reason)
{
    assert_contains(text_at(assert_verdict(replay, "unsupported"), "reason"), reason);
}

Test(host_memory, a_driver_need_not_see_writes_without_a_map)
{
    record("host_memory use_host_ptr_without_mapping");
    assert_undecided(replay_with("--on pocl.icd,CAUTIOUS_COPIES=1," CAUTIOUS),
                     "mem#2 without a map");
    assert_undecided(replay_on_faulty(OTHER_PLATFORM), "without a map");
    assert_verdict(replay_on_faulty(OTHER_VENDOR), "match");
}

Test(host_memory, legal_writes_excuse_nothing)
{
    const char *const scenarios[] = {"mapped", "in_place", "released_while_busy"};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        record("host_memory use_host_ptr_%s", scenarios[i]);
        assert_verdict(replay_on_faulty(OTHER_PLATFORM), "mismatch");
    }
}

Test(host_memory, a_write_during_a_kernel_is_not_the_drivers_fault)
{
    record("host_memory use_host_ptr_written_while_in_use");
    assert_undecided(replay_on_pocl(), "while a command was using it");
}

Test(host_memory, a_host_write_that_the_kernel_could_have_made_is_not_the_drivers_fault)
{
    const char *const ways[] = {"launch", "wait", "poll"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        record("host_memory use_host_ptr_written_before_waiting %s", ways[i]);
        assert_undecided(replay_on_pocl(), "while a command was using it");
    }
}

Test(host_memory, a_host_write_over_the_kernels_result_is_not_the_drivers_fault)
{
    record("host_memory use_host_ptr_overwritten_before_waiting");
    assert_undecided(replay_on_pocl(), "while a command was using it");
}

Test(host_memory, what_unfinished_kernels_wrote_excuses_nothing)
{
    record("host_memory use_host_ptr_launched_without_waiting");
    check_match(TRACE);
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:50"), "mismatch");
    assert_verdict(replay_on_faulty("FAULTY_SKIP=increment:50"), "mismatch");
    assert_verdict(replay_on_faulty("FAULTY_SKIP=increment"), "mismatch");
    assert_verdict(replay_with("--on pocl.icd,CAUTIOUS_COPIES=1," CAUTIOUS), "match");
}

Test(host_memory, a_large_buffer_is_watched_too)
{
    check_scenario("host_memory use_host_ptr_large 1 last", "FAULTY_CORRUPT");
}

Test(host_memory, a_legal_program_keeps_its_verdict_beyond_the_budget)
{
    assert_lacks(record("host_memory use_host_ptr_large 300 never")->err, "warning");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:250"), "mismatch");
}

Test(host_memory, a_write_beyond_the_budget_is_seen_in_the_sample)
{
    assert_contains(record("host_memory use_host_ptr_large 300 last")->err, "--watch-host-ptr");
    assert_verdict(replay_on_pocl(), "match");
}

Test(host_memory, watching_for_more_writes_stops_where_it_costs_too_much)
{
    assert_contains(record("host_memory use_host_ptr_large 300 first")->err, "--watch-host-ptr");
    assert_undecided(replay_on_faulty("FAULTY_CORRUPT=increment:250"), "--watch-host-ptr");
}

Test(host_memory, watching_goes_on_at_any_cost_if_asked_for)
{
    assert_lacks(run_ok("cltape record --watch-host-ptr -o " TRACE
                        " -- host_memory use_host_ptr_large 15 last")
                     ->err,
                 "warning");
    check_match(TRACE);
}

SUITE(image_kinds);

SCENARIO(image_kinds, every_type_transferred)
SCENARIO(image_kinds, every_type_mapped)
SCENARIO(image_kinds, every_type_from_host_memory)
SCENARIO(image_kinds, every_format)
SCENARIO(image_kinds, samplers)
SCENARIO(image_kinds, older_and_newer_creators)
SCENARIO(image_kinds, line_from_buffer)
SCENARIO_ON(intel, image_kinds, line_from_buffer)
SCENARIO_ON(intel, image_kinds, plane_from_buffer)
SCENARIO_ON(intel, image_kinds, every_format)
SCENARIO_ON(intel, image_kinds, every_type_mapped)
SCENARIO_ON(intel, image_kinds, every_type_from_host_memory)

SUITE(pipes);

SCENARIO_ON(intel, pipes, between_kernels)
