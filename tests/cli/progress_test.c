/* A command that takes long says what it is doing, even in a pipe. */
#include "tests/harness/harness.h"

SUITE(progress);

Test(progress, a_long_replay_says_what_it_is_doing_in_a_pipe)
{
    record("everyday two_kernels");
    const struct run *replay = replay_on_faulty_with("FAULTY_HANG=clBuildProgram", "--timeout 9");
    assert_verdict(replay, "hang");
    assert_matches(replay->err, "cltape: t.cltape: replaying, call \\d+ of \\d+: clBuildProgram\n");
}

Test(progress, a_long_suite_says_what_it_is_doing_in_a_pipe)
{
    record("everyday two_kernels");
    const struct run *suite =
        run("cltape suite . --timeout 9 --on \"$FAULTY,FAULTY_HANG=clBuildProgram\"");
    assert_status(suite, 1);
    assert_matches(suite->err, "0 of 1 done; t.cltape: replaying, call .*: clBuildProgram, on ");
}
