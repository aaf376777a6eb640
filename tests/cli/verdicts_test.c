/* What `cltape replay` concludes, and how it reports it. */
#include "tests/harness/harness.h"

SUITE(verdicts);

static void assert_first(json_t *report, const char *function, int nth)
{
    assert_text(text_at(report, "first.function"), function);
    assert_number(number_at(report, "first.call"), call_id(function, nth));
}

Test(verdicts, match)
{
    record("everyday two_kernels");
    json_t *report = assert_verdict(replay_on_pocl(), "match");
    assert_number(number_at(report, "calls"), number_at(trace_info(), "calls"));
    assert_number(number_at(report, "outputs_checked"), 2);
    assert_number(length_at(report, "adaptations"), 0);
    cr_assert(json_is_null(value_at(report, "first")));
    assert_matches(run_ok("cltape replay " TRACE)->out, "\\bmatch\\b");
}

Test(verdicts, match_on_the_faulty_driver_without_a_fault)
{
    record("everyday two_kernels");
    assert_verdict(replay_on_faulty("%s", ""), "match");
}

Test(verdicts, the_kernel_blamed_is_the_one_that_wrote_the_bytes)
{
    record("everyday two_kernels");
    json_t *report = assert_verdict(replay_on_faulty("FAULTY_CORRUPT=square"), "mismatch");
    assert_first(report, "clEnqueueReadBuffer", 1);
    assert_text(text_at(report, "first.kernel"), "square");

    report = assert_verdict(replay_on_faulty("FAULTY_SKIP=add"), "mismatch");
    assert_first(report, "clEnqueueReadBuffer", 2);
    assert_text(text_at(report, "first.kernel"), "add");
    assert_text(text_at(report, "first.object"), "mem#2");
}

Test(verdicts, the_first_of_several_differences_is_reported)
{
    record("everyday two_kernels");
    assert_first(assert_verdict(replay_on_faulty("FAULTY_CORRUPT=*"), "mismatch"),
                 "clEnqueueReadBuffer", 1);
}

/* The byte at offset 20 is the lowest of 5 * 5. */
Test(verdicts, a_mismatch_in_words)
{
    record("everyday two_kernels");
    const struct run *replay =
        run("cltape replay " TRACE " --on \"$FAULTY,FAULTY_CORRUPT=square:::20\"");
    assert_status(replay, 1);
    assert_contains(replay->out, "mismatch");
    assert_contains(replay->out,
                    text("call %lld clEnqueueReadBuffer", call_id("clEnqueueReadBuffer", 1)));
    assert_contains(replay->out, "square");
    assert_contains(replay->out, "mem#1");
    assert_matches(replay->out, "(offset|byte) 20\\b");
    assert_matches(replay->out, "expected\\W+(25|(0x)?0*19)\\b");
    assert_matches(replay->out, "(actual|got)\\W+(153|(0x)?0*99)\\b");
}

Test(verdicts, a_call_that_now_fails_is_a_mismatch)
{
    record("everyday two_kernels");
    json_t *report =
        assert_verdict(replay_on_faulty("FAULTY_FAIL=clEnqueueNDRangeKernel:-5:2"), "mismatch");
    assert_first(report, "clEnqueueNDRangeKernel", 2);
    assert_text(text_at(report, "first.kernel"), "add");
    assert_text(text_at(report, "first.expected"), "CL_SUCCESS");
    assert_text(text_at(report, "first.actual"), "CL_OUT_OF_RESOURCES");
}

Test(verdicts, an_object_that_cannot_be_made_is_a_mismatch)
{
    record("everyday two_kernels");
    assert_first(assert_verdict(replay_on_faulty("FAULTY_FAIL=clCreateKernel:-6:2"), "mismatch"),
                 "clCreateKernel", 2);
}

Test(verdicts, failing_alike_is_a_match_and_failing_otherwise_is_not)
{
    record("mistakes unset_argument");
    assert_verdict(replay_on_pocl(), "match");
    json_t *report =
        assert_verdict(replay_on_faulty("FAULTY_FAIL=clEnqueueNDRangeKernel:-5"), "mismatch");
    assert_text(text_at(report, "first.expected"), "CL_INVALID_KERNEL_ARGS");
    assert_text(text_at(report, "first.actual"), "CL_OUT_OF_RESOURCES");
}

Test(verdicts, a_call_that_now_succeeds_is_a_mismatch)
{
    record(ON_FAULTY "FAULTY_FAIL=clFlush:-5 mistakes tolerated_flush");
    assert_verdict(replay_on_faulty("FAULTY_FAIL=clFlush:-5"), "match");
    assert_first(assert_verdict(replay_on_pocl(), "mismatch"), "clFlush", 1);
}

#define FAILS_ALIKE(scenario, arguments)             \
    Test(verdicts, scenario##_fails_alike)           \
    {                                                \
        record("mistakes " #scenario " " arguments); \
        assert_verdict(replay_on_pocl(), "match");   \
    }

FAILS_ALIKE(compile_error, "")
FAILS_ALIKE(local_size, "100 7")
FAILS_ALIKE(probes_and_two_failures, "")

static void check_death_in_finish(const char *fault, const char *verdict)
{
    record("everyday two_kernels");
    json_t *report =
        assert_verdict(replay_with("--timeout 5 --on \"$FAULTY,%s=clFinish\"", fault), verdict);
    assert_first(report, "clFinish", 1);
    assert_text(json_as_text(value_at(report, "kernels_in_flight")), "[\"square\", \"add\"]");
}

Test(verdicts, a_segmentation_fault_is_a_crash)
{
    check_death_in_finish("FAULTY_CRASH", "crash");
}

Test(verdicts, an_abort_is_a_crash)
{
    check_death_in_finish("FAULTY_ABORT", "crash");
}

Test(verdicts, a_kill_is_a_crash)
{
    check_death_in_finish("FAULTY_KILL", "crash");
}

Test(verdicts, an_exit_is_a_crash)
{
    check_death_in_finish("FAULTY_EXIT", "crash");
}

Test(verdicts, an_exit_with_status_zero_is_a_crash)
{
    check_death_in_finish("FAULTY_EXIT_STATUS=0,FAULTY_EXIT", "crash");
}

Test(verdicts, an_exit_in_the_last_call_is_a_crash)
{
    record("everyday two_kernels");
    assert_verdict(replay_on_faulty("FAULTY_EXIT_STATUS=0,FAULTY_EXIT=clReleaseProgram"), "crash");
}

Test(verdicts, a_hang)
{
    check_death_in_finish("FAULTY_HANG", "hang");
}

Test(verdicts, finished_kernels_are_not_in_flight)
{
    record("everyday two_kernels");
    json_t *report =
        assert_verdict(replay_on_faulty("FAULTY_CRASH=clEnqueueReadBuffer:2"), "crash");
    assert_first(report, "clEnqueueReadBuffer", 2);
    assert_number(length_at(report, "kernels_in_flight"), 0);
}

Test(verdicts, a_crash_in_words)
{
    record("everyday two_kernels");
    const struct run *replay =
        run("cltape replay " TRACE " --on \"$FAULTY,FAULTY_CRASH=clFinish\"");
    assert_status(replay, 1);
    assert_contains(replay->out, "crash");
    assert_contains(replay->out, text("call %lld clFinish", call_id("clFinish", 1)));
    assert_contains(replay->out, "kernel in flight: square\n  kernel in flight: add\n");
}

Test(verdicts, a_driver_without_a_compiler_cannot_run_source)
{
    record("everyday two_kernels");
    json_t *report = assert_verdict(replay_on_faulty("FAULTY_NO_COMPILER=1"), "unsupported");
    assert_contains(text_at(report, "reason"), "compiler");
}

Test(verdicts, what_kernels_print_stays_out_of_the_json)
{
    assert_text(record("everyday kernel_prints")->out, "hello from a kernel\n");
    const struct run *replay = replay_on_pocl();
    assert_verdict(replay, "match");
    assert_contains(replay->err, "hello from a kernel");
}

Test(verdicts, one_difference_among_several_traces_decides_the_status)
{
    run_ok("cltape record -o other.cltape -- buffer_transfers create");
    record("everyday two_kernels");
    run_ok("cltape replay " TRACE " other.cltape");
    const struct run *replay =
        run("cltape replay " TRACE " other.cltape --on \"$FAULTY,FAULTY_CORRUPT=add\"");
    assert_status(replay, 1);
    assert_matches(replay->out, "t\\.cltape.*\\bmismatch");
    assert_matches(replay->out, "other\\.cltape.*\\bmatch");
}

Test(verdicts, a_crash_within_a_launch_names_its_kernel)
{
    record("everyday two_kernels");
    json_t *report =
        assert_verdict(replay_on_faulty("FAULTY_CRASH=clEnqueueNDRangeKernel:2"), "crash");
    assert_text(text_at(report, "first.kernel"), "add");
    assert_text(listed(report, "kernels_in_flight"), "[\"square\", \"add\"]");
}

Test(verdicts, a_trace_cut_before_its_first_call_is_no_match)
{
    record("everyday two_kernels");
    run_ok("truncate --size 40 " TRACE);
    assert_verdict(replay_on_pocl(), "unsupported");
}
