#include "tests/harness/harness.h"

SUITE(progress);

Test(progress, a_long_replay_says_what_it_is_doing_in_a_pipe)
{
    record("everyday two_kernels");
    const struct run *replay = replay_on_faulty_with("FAULTY_HANG=clBuildProgram", "--timeout 9");
    assert_verdict(replay, "hang");
    assert_matches(replay->err, "cltape: t.cltape: replaying, call \\d+ of \\d+: clBuildProgram\n");
}
