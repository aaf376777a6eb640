/* Under a limit that the program can live with, it is recorded with less or runs unrecorded. */
#include "tests/safety/guards.h"

#include <errno.h>

SUITE(scarcity);

#define RECORD "cltape record -o " TRACE " -- "
#define PROGRAM "everyday two_kernels"

static void assert_recorded(const struct run *recording)
{
    assert_status(recording, 0);
    assert_lacks(recording->err, "warning");
    cr_assert(flag_at(trace_info(), "complete"));
    assert_verdict(replay_on_pocl(), "match");
}

static void assert_stepped_aside(const struct run *recording, const char *cause)
{
    assert_status(recording, 0);
    assert_matches(recording->err,
                   text("^cltape: warning: .* without being recorded: .*%s", cause));
    assert_lacks(recording->err, "no OpenCL call");
    assert_text(run_ok("ls -A \"$TMPDIR\"")->out, "");
}

/* ASan itself needs more address space than this test allows. */
PLAIN_TEST(scarcity, the_recorder_takes_little_of_a_limited_address_space)
{
    const char *limit = "POCL_DEVICES=basic prlimit --as=600000000 ";
    long long alone = g_ascii_strtoll(run_ok("%s footprint print", limit)->out, NULL, 10);
    const struct run *recording = run_ok("%s" RECORD "footprint print", limit);
    cr_assert_lt(g_ascii_strtoll(recording->out, NULL, 10) - alone, 3000, "%lld kB, then %s", alone,
                 recording->out);
    g_setenv("POCL_DEVICES", "basic", true);
    assert_recorded(recording);
}

static const struct run *record_in_own_namespace(const char *setting, long value,
                                                 const char *command)
{
    const char *prepare = text("unshare -ri sh -c 'echo %ld >/proc/sys/kernel/%s", value, setting);
    if (run("%s'", prepare)->status)
        cr_skip_test("this user cannot set limits on shared memory");
    return run("%s && " RECORD "%s'", prepare, command);
}

Test(scarcity, a_small_shmmax_is_enough)
{
    assert_recorded(record_in_own_namespace("shmmax", 1000000, "bulk noise"));
    assert_recorded(record_in_own_namespace("shmmax", 1000000, PROGRAM));
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=add"), "mismatch");
}

Test(scarcity, too_little_shared_memory_is_named)
{
    assert_stepped_aside(record_in_own_namespace("shmmax", 4096, PROGRAM), "kernel.shmmax");
    assert_stepped_aside(record_in_own_namespace("shmmni", 0, PROGRAM), "kernel.shmmni");
}

Test(scarcity, a_lack_of_shared_memory_is_named)
{
    make_fail("shmget", ENOSYS);
    assert_stepped_aside(run(RECORD PROGRAM), "no shared memory: Function not implemented");
}

Test(scarcity, a_program_in_another_ipc_namespace_does_not_wait)
{
    if (run("unshare -ri true")->status)
        cr_skip_test("this user cannot make a namespace");
    const struct run *recording = run(RECORD "unshare -ri everyday three_calls");
    assert_stepped_aside(recording, "IPC namespace");
    cr_assert_lt(recording->seconds, 20);
}

static const struct run *with_descriptors(int count, const char *command)
{
    return run("footprint limit_descriptors %d 'exec %s'", count, command);
}

Test(scarcity, seven_descriptors_are_enough)
{
    assert_recorded(with_descriptors(7, RECORD "everyday three_calls"));
}

Test(scarcity, fewer_descriptors_are_named)
{
    for (int count = 5; count < 7; count++) {
        const struct run *recording = with_descriptors(count, RECORD "printenv SOURCES");
        assert_stepped_aside(recording, "ulimit -n");
        assert_text(recording->out, text("%s\n", g_getenv("SOURCES")));
    }
}

Test(scarcity, a_program_without_a_free_descriptor_is_named)
{
    assert_stepped_aside(run(RECORD "footprint call_without_descriptors"), "ulimit -n");
}

Test(scarcity, an_older_trace_is_kept_and_called_that)
{
    run_ok(RECORD PROGRAM " && cp " TRACE " before");
    assert_contains(with_descriptors(5, RECORD "true")->err, TRACE " is an older trace");
    assert_contains(run(RECORD "footprint call_without_descriptors")->err,
                    TRACE " is an older trace");
    run_ok("cmp before " TRACE);
}
