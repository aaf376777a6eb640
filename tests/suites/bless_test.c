/* `cltape bless` puts a good target's results into a trace, or says why it cannot. */
#include "tests/harness/faults.h"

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
                                  "FAULTY_NO_COMPILER=1", ("FAULTY_CORRUPT=blend," SCHEDULED)};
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

Test(bless, a_failure_behind_a_corrected_output_is_refused)
{
    record(ON_FAULTY "FAULTY_CORRUPT=blend pipeline brief");
    assert_status(bless("FAULTY_FAIL=clReleaseKernel:-5:1"), 1);
    record("everyday two_kernels");
    assert_status(bless("FAULTY_DROP=clEnqueueReadBuffer:2"), 1);
    cr_assert_not(file_exists("test.cltape"));
}

Test(bless, the_call_that_crashed_must_succeed)
{
    const char *const functions[] = {"clFinish", "clCreateKernel", "clEnqueueReadBuffer",
                                     "clBuildProgram"};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        const char *failure = text("FAULTY_FAIL=%s:-5", functions[i]);
        try_record(ON_FAULTY "FAULTY_CRASH=%s everyday two_kernels", functions[i]);
        assert_status(bless(failure), 1);
        assert_status(bless(""), 0);
        run_ok("mv test.cltape " TRACE);
        assert_verdict(replay_on_pocl(), "match");
        assert_verdict(replay_on_faulty("%s", failure), "mismatch");
    }
}

Test(bless, what_a_kernel_prints_is_shown_once)
{
    record_kernel(
        "zeroed",
        "kernel void compute(global int *out) { if (!get_global_id(0)) printf(\"Hello\\n\"); }", "",
        1);
    const struct run *blessing = run_ok("cltape bless " TRACE " --on pocl.icd -o test.cltape 2>&1");
    assert_number(count_occurrences(blessing->out, "Hello"), 1);
}
