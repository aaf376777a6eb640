/* However a program ends, its trace holds every call up to and including the one in flight. */
#include "tests/harness/harness.h"

#include <signal.h>

SUITE(death);

enum {
    FLUSHES = 5000, /* made by the sample before it dies */
    BY_SIGNAL = 128,
};

static void assert_in_flight(const char *function)
{
    json_t *open_calls = query("SELECT id, function FROM calls WHERE returned = 0");
    assert_number(length_at(open_calls, ""), 1);
    assert_text(text_at(open_calls, "0.function"), function);
    assert_number(number_at(open_calls, "0.id"), number_at(trace_info(), "calls"));

    json_t *errors = trace_errors();
    assert_number(length_at(errors, ""), 1);
    assert_text(text_at(errors, "0.function"), function);
    assert_contains(text_at(errors, "0.cause"), "never returned");
}

static void assert_good_trace(const struct run *recording, int status)
{
    assert_status(recording, status);
    assert_contains(recording->err, "cltape: wrote " TRACE);
    cr_assert(flag_at(trace_info(), "complete"));
}

static void assert_died_in_release(const struct run *recording, int status)
{
    assert_good_trace(recording, status);
    assert_number(count_calls("clFlush"), FLUSHES);
    assert_in_flight("clReleaseMemObject");
}

static void check_death_between_calls(const char *manner, int status)
{
    assert_good_trace(try_record("dying after_a_read %s", manner), status);
    assert_number(count_calls("clFlush"), FLUSHES);
    assert_number(query_number("SELECT count(*) FROM calls WHERE returned = 0"), 0);
    assert_number(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), 1);
    assert_verdict(replay_on_faulty("FAULTY_DROP=clEnqueueReadBuffer"), "mismatch");
}

#define DEATH(manner, status)                                                   \
    Test(death, by_##manner##_in_a_call)                                        \
    {                                                                           \
        assert_died_in_release(try_record("dying in_a_call " #manner), status); \
    }                                                                           \
    Test(death, by_##manner##_between_calls)                                    \
    {                                                                           \
        check_death_between_calls(#manner, status);                             \
    }

DEATH(segv, BY_SIGNAL + SIGSEGV)
DEATH(abort, BY_SIGNAL + SIGABRT)
DEATH(exit, 7)
DEATH(kill, BY_SIGNAL + SIGKILL)

static void check_death_in_the_driver(const char *fault, int status)
{
    assert_good_trace(
        try_record(ON_FAULTY "%s=clEnqueueNDRangeKernel:2 everyday two_kernels", fault), status);
    assert_in_flight("clEnqueueNDRangeKernel");
    assert_text(query_text("SELECT kernel FROM calls WHERE returned = 0"), "add");
}

Test(death, by_a_driver_that_crashes)
{
    check_death_in_the_driver("FAULTY_CRASH", BY_SIGNAL + SIGSEGV);
}

Test(death, by_a_driver_that_exits)
{
    check_death_in_the_driver("FAULTY_EXIT", 2);
}

Test(death, before_any_object_exists)
{
    assert_good_trace(try_record(ON_FAULTY "FAULTY_KILL=clCreateContext everyday two_kernels"),
                      BY_SIGNAL + SIGKILL);
    assert_in_flight("clCreateContext");
}

static struct run *start_stuck_recording(void)
{
    struct run *recording = run_start("exec cltape record -o " TRACE " -- dying in_a_call wait");
    wait_for_file("waiting");
    return recording;
}

/* A terminal signals the whole process group. */
Test(death, by_ctrl_c)
{
    struct run *recording = start_stuck_recording();
    kill(-recording->group, SIGINT);
    assert_died_in_release(run_finish(recording), BY_SIGNAL + SIGINT);
}

/* timeout(1) and service managers signal only the process that they started. */
Test(death, by_terminating_the_recorder)
{
    struct run *recording = start_stuck_recording();
    kill(recording->group, SIGTERM);
    assert_died_in_release(run_finish(recording), BY_SIGNAL + SIGTERM);
}

Test(death, by_a_rarer_signal_to_the_recorder)
{
    struct run *recording = start_stuck_recording();
    kill(recording->group, SIGALRM);
    assert_died_in_release(run_finish(recording), BY_SIGNAL + SIGALRM);
}

/* The shell stays until the trace is complete, so that nothing else ends the program. */
Test(death, by_killing_the_recorder)
{
    run_ok("cltape record -o " TRACE " -- dying in_a_call wait & "
           "until [ -e waiting ]; do sleep 0.05; done; kill -KILL $!; "
           "until cltape info " TRACE
           " --json | grep -q '\"complete\": *true'; do sleep 0.05; done");
    assert_in_flight("clReleaseMemObject");
    assert_contains(text_at(trace_info(), "ended"), "SIGKILL");
}

Test(death, is_shown_by_info_and_dump)
{
    try_record("dying in_a_call segv");
    assert_matches(text_at(trace_info(), "ended"), "(?i)SEGV|segmentation|signal 11");
    assert_matches(run_ok("cltape dump " TRACE " | tail -n 5")->out,
                   "clReleaseMemObject.*never returned");
}

Test(death, replays_as_a_crash_where_the_driver_still_crashes)
{
    try_record(ON_FAULTY "FAULTY_CRASH=clFinish everyday two_kernels");
    json_t *report = assert_verdict(replay_on_faulty("FAULTY_CRASH=clFinish"), "crash");
    assert_number(number_at(report, "first.call"), call_id("clFinish", 1));
}
