/* `cltape minimize` and `cltape extract` write small traces that still show the fault. */
#include "tests/harness/faults.h"

#include <signal.h>

SUITE(minimize);

#define SMALL "small.cltape"

/* Minimizes the trace, then replays the result on both targets and runs its C program. */
static json_t *check_minimized(const char *variable, const char *options, const char *verdict,
                               long long most_calls)
{
    const struct run *reduction =
        run_on_pair("minimize", variable, text("-o " SMALL " %s", options));
    assert_status(reduction, 0);
    cr_assert_leq(number_at(json_of(run_ok("cltape info --json " SMALL)), "calls"), most_calls,
                  "%s", run_ok("cltape dump " SMALL)->out);
    assert_verdict(run("cltape replay " SMALL " --json"), "match");
    json_t *report = assert_verdict(
        run("cltape replay " SMALL " --json --on %s %s", faulty(variable), options), verdict);
    export_and_compile(SMALL, options);
    assert_status(run_exported(""), 0);
    cr_assert_neq(run_exported(variable)->status, 0);
    return report;
}

Test(minimize, leaves_one_launch_of_two_thousand)
{
    record("pipeline lengthy");
    assert_text(
        text_at(check_minimized("FAULTY_CORRUPT=blend", "", "mismatch", 12), "first.kernel"),
        "blend");
}

Test(minimize, reads_a_result_that_the_program_never_did)
{
    record("pipeline unread");
    assert_text(text_at(check_minimized("FAULTY_SKIP=blend", "", "mismatch", 12), "first.object"),
                "mem#2");
}

Test(minimize, expects_the_good_results_whatever_was_recorded)
{
    record(ON_FAULTY "FAULTY_CORRUPT=blend pipeline brief");
    check_minimized("FAULTY_CORRUPT=blend", "", "mismatch", 12);
}

Test(minimize, keeps_the_history_that_a_fault_needs)
{
    record("pipeline brief");
    check_minimized("FAULTY_CORRUPT=stir:2", "", "mismatch", 14);
    assert_number(count_occurrences(run_ok("cltape dump " SMALL)->out, "clEnqueueNDRangeKernel"),
                  2);
}

Test(minimize, shows_a_wrong_image)
{
    record_kernel("picture",
                  "kernel void compute(write_only image2d_t out) { int i = get_global_id(0); "
                  "write_imagef(out, (int2)(i % 16, i / 16), i / 256.0f); }",
                  "", 1);
    assert_matches(
        text_at(check_minimized("FAULTY_CORRUPT=compute", "", "mismatch", 12), "first.object"),
        "^mem#");
}

Test(minimize, keeps_lost_writes_of_zeroes_to_new_memory)
{
    record_kernel("fresh", COMPUTE("out[i] = 0;"), "", 1);
    check_minimized("FAULTY_SKIP=compute", "", "mismatch", 12);
}

Test(minimize, keeps_wrong_printf_text_and_shows_none_of_its_own_runs)
{
    record_kernel("zeroed", COMPUTE("if (!i) printf(\"done\\n\");"), "", 1);
    const struct run *reduction = run_on_pair("minimize", "FAULTY_SKIP=compute", "-o " SMALL);
    assert_status(reduction, 0);
    assert_lacks(reduction->err, "done");
    assert_number(number_at(json_of(reduction), "failing_runs"),
                  number_at(json_of(reduction), "runs"));
    assert_verdict(run("cltape replay " SMALL " --json"), "match");
    json_t *report = assert_verdict(
        run("cltape replay " SMALL " --json --on %s", faulty("FAULTY_SKIP=compute")), "mismatch");
    assert_text(text_at(report, "first.expected"), "done");
}

Test(minimize, says_how_often_a_flaky_fault_shows)
{
    record("pipeline brief");
    write_file("schedule", "1100");
    const char *bad = faulty("FAULTY_CORRUPT=blend," SCHEDULED);
    const char *report =
        run_ok("cltape minimize " TRACE " -o " SMALL " --repeat 4 --good %s --bad %s", faulty(""),
               bad)
            ->out;
    assert_matches(report, "fails [1-9] of 10 times.*cltape replay .*--repeat=");
}

Test(minimize, keeps_a_launch_that_only_one_target_refuses)
{
    const char *tight = OTHER_RELEASE ",FAULTY_MAX_WORK_GROUP_SIZE=32";
    record("pipeline grouped");
    const struct run *reduction = run_on_pair("minimize", tight, "-o " SMALL);
    assert_status(reduction, 0);
    cr_assert(flag_at(json_of(reduction), "needs_diff"));
    assert_number(count_occurrences(run_ok("cltape dump " SMALL)->out, "clEnqueueNDRangeKernel"),
                  1);
    json_t *report = assert_verdict(
        run("cltape diff " SMALL " --json --good %s --bad %s", faulty(""), faulty(tight)),
        "mismatch");
    assert_text(text_at(report, "first.kernel"), "stir");
}

Test(minimize, keeps_an_error_code)
{
    record("pipeline brief");
    assert_text(text_at(check_minimized("FAULTY_FAIL=clCreateBuffer:-4", "", "mismatch", 2),
                        "first.actual"),
                "CL_MEM_OBJECT_ALLOCATION_FAILURE");
}

Test(minimize, keeps_a_build_failure)
{
    record("pipeline brief");
    assert_text(text_at(check_minimized("POCL_EXTRA_BUILD_FLAGS=-Dreals=1", "", "mismatch", 3),
                        "first.function"),
                "clBuildProgram");
    assert_contains(run_exported("POCL_EXTRA_BUILD_FLAGS=-Dreals=1")->out, "error");
}

Test(minimize, keeps_a_crash)
{
    record("pipeline brief");
    assert_text(text_at(check_minimized("FAULTY_CRASH=clEnqueueNDRangeKernel", "", "crash", 10),
                        "first.kernel"),
                "scale");
    assert_status(run_exported("FAULTY_EXIT=clEnqueueNDRangeKernel FAULTY_EXIT_STATUS=0"), 1);
}

Test(minimize, keeps_a_call_that_killed_the_program_and_should_be_refused)
{
    const char *dies = "FAULTY_EXIT=clCreateCommandQueueWithProperties",
               *refuses = "FAULTY_FAIL=clCreateCommandQueueWithProperties:-35";
    try_record(ON_FAULTY "%s portability queue_on_device", dies);
    run_ok("cltape minimize " TRACE " -o " SMALL " --good %s --bad %s",
           faulty(text(OTHER_RELEASE ",%s", refuses)), faulty(dies));
    assert_contains(run_ok("cltape dump " SMALL)->out, "CL_INVALID_QUEUE_PROPERTIES");
    assert_verdict(run("cltape replay " SMALL " --json --on %s", faulty(dies)), "crash");
}

/* Suites run by name. This one mostly waits, so it goes first and others run beside it. */
SUITE(awaited);

Test(awaited, minimize_keeps_a_hang)
{
    record("pipeline brief");
    assert_text(
        text_at(check_minimized("FAULTY_HANG=clCreateCommandQueue", "--timeout 2", "hang", 2),
                "first.function"),
        "clCreateCommandQueue");
}

Test(minimize, writes_nothing_without_a_difference_or_over_the_trace)
{
    record("everyday three_calls");
    assert_status(run_on_pair("minimize", "", "-o " SMALL), 1);
    cr_assert_not(file_exists(SMALL));
    assert_contains(run_on_pair("minimize", "", "-o ./" TRACE)->err, "would be lost");
    assert_status(run_on_pair("minimize", "", "-o no/such/folder"), 2);
}

Test(minimize, an_interruption_keeps_the_best_so_far)
{
    record("pipeline lengthy");
    struct run *job =
        run_start("exec cltape minimize " TRACE " --json -o " SMALL " --good %s --bad %s",
                  faulty(""), faulty("FAULTY_CORRUPT=stir:100"));
    wait_for_file(SMALL);
    kill(-job->group, SIGINT);
    assert_status(run_finish(job), 128 + SIGINT);
    cr_assert_not(flag_at(json_of(job), "finished"));
    assert_verdict(run("cltape replay " SMALL " --json"), "match");
    assert_verdict(run("cltape replay " SMALL " --json --on %s", faulty("FAULTY_CORRUPT=stir:100")),
                   "mismatch");
}

Test(minimize, extract_cuts_out_a_launch_with_its_inputs)
{
    record("pipeline lengthy");
    run_ok("cltape extract " TRACE " --call %lld -o " SMALL, launch_id("blend", 1));
    assert_number(count_occurrences(run_ok("cltape dump " SMALL)->out, "clEnqueueNDRangeKernel"),
                  1);
    assert_verdict(run("cltape replay " SMALL " --json"), "match");
    json_t *report = assert_verdict(
        run("cltape replay " SMALL " --json --on %s", faulty("FAULTY_CORRUPT=blend")), "mismatch");
    assert_number(number_at(report, "first.worst.expected"), (1000 + 1333 * 1334 / 2) / 2 + 1);

    const struct run *refusal = run("cltape extract " TRACE " --call 1 -o other.cltape");
    assert_status(refusal, 2);
    assert_contains(refusal->err, "not a launch");
}
