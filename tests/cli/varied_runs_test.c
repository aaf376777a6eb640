/* A program is varied in whichever way it was made, which shows in a difference being explained. */
#include "tests/harness/harness.h"

SUITE(varied_runs);

static void check_scenario(const char *scenario)
{
    record("cancellation %s", scenario);
    json_t *report =
        assert_verdict(replay_on_faulty_with(OTHER_RELEASE, "--build-options=-DOTHER"), "match");
    cr_assert_gt(number_at(report, "tolerated_elements"), 0);
    assert_verdict(replay_on_faulty_with(OTHER_RELEASE, "--build-options=-DWRONG"), "mismatch");
}

Test(varied_runs, kernels_that_are_made_together_and_cloned)
{
    check_scenario("cloned");
}

Test(varied_runs, a_binary_of_a_source)
{
    check_scenario("binary");
}

Test(varied_runs, a_link_and_its_binary)
{
    check_scenario("linked_binary");
}

Test(varied_runs, a_sampler_that_is_an_argument)
{
    check_scenario("filtered");
}

/* Intel's runtime has no kernel cache, so all varied runs but the first load binaries. */
PLAIN_TEST(varied_runs, binaries_that_an_earlier_run_has_built)
{
    if (run("test -d \"$CLTAPE_DRIVERS_DIR/intel\"")->status != 0)
        cr_skip_test("CLTAPE_DRIVERS_DIR has no intel");
    record("cancellation cloned");
    json_t *report = assert_verdict(
        replay_with("--on \"$CLTAPE_DRIVERS_DIR/intel\" --build-options=-DOTHER"), "match");
    cr_assert_gt(number_at(report, "tolerated_elements"), 0);
}
