#include "tests/harness/hunts.h"

SUITE(bless);

static const struct run *bless(const char *variables)
{
    return run("cltape bless " TRACE " --json -o test.cltape --on %s", faulty(variables));
}

Test(bless, a_trace_of_a_wrong_result_becomes_a_regression_test)
{
    record(ON_FAULTY "FAULTY_CORRUPT=blend pipeline brief");
    assert_verdict(replay_on_pocl(), "mismatch");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=blend"), "match");
    const struct run *blessing = bless("");
    assert_status(blessing, 0);
    assert_contains(text_at(json_of(blessing), "corrected"), "clEnqueueReadBuffer");

    run_ok("mv test.cltape " TRACE);
    cr_assert_geq(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), 2);
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=blend"), "mismatch");
}

Test(bless, a_target_that_fails_or_varies_is_refused)
{
    record("pipeline brief");
    write_file("schedule", "0010");
    const char *const faults[] = {"FAULTY_CRASH=clCreateKernel", "FAULTY_FAIL=clCreateBuffer:-4",
                                  "FAULTY_NO_COMPILER=1", "FAULTY_CORRUPT=blend," SCHEDULED};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const struct run *refusal = bless(faults[i]);
        assert_status(refusal, 1);
        assert_contains(refusal->err, "nothing was written");
        cr_assert_not(file_exists("test.cltape"));
    }
}

Test(bless, the_original_is_kept)
{
    record("everyday two_kernels");
    assert_status(run("cltape bless " TRACE " --on pocl.icd -o ./" TRACE), 2);
    assert_status(run("cltape bless " TRACE " -o test.cltape"), 2);
}
