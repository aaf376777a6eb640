/* An expected failure covers that failure, and no other. */
#include "tests/suites/folder.h"

SUITE(symptoms);

/* The device is always the same, so that an entry for it applies whatever its fault is. */
static const char *with_fault(const char *fault)
{
    return text("--on \"$FAULTY,FAULTY_DEVICE_NAME=Acme X100,%s\"", fault);
}

static const char *update_with(const char *fault)
{
    run_suite(0, text("%s --update", with_fault(fault)));
    return read_file("s/expectations.ini");
}

static void assert_covered(const char *fault)
{
    assert_text(outcomes(run_suite(0, with_fault(fault))), "expected-fail pass");
}

static void assert_not_covered(const char *fault)
{
    assert_text(outcomes(run_suite(1, with_fault(fault))), "fail pass");
}

Test(symptoms, wrong_data_is_known_by_its_place_and_its_extent)
{
    make_folder_of_traces();
    assert_matches(update_with("FAULTY_CORRUPT=add"),
                   "^symptom = wrong data / kernel add / call 19 clEnqueueReadBuffer / 1 of \\d+ "
                   "elements from offset 0$");
    assert_covered("FAULTY_CORRUPT=add," OTHER_RELEASE);
    assert_not_covered("FAULTY_FAIL=clBuildProgram:-11");
    assert_not_covered("FAULTY_FAIL=clEnqueueReadBuffer:-5");
    assert_not_covered("FAULTY_CORRUPT=add:::40");
    assert_not_covered("FAULTY_SKIP=add");
    assert_contains(run("cltape suite s %s", with_fault("FAULTY_CRASH=clCreateKernel"))->out,
                    "not what the expectations name");
}

Test(symptoms, a_failed_call_is_known_by_its_place_and_its_error)
{
    make_folder_of_traces();
    update_with("FAULTY_FAIL=clCreateKernel:-6:2");
    assert_covered("FAULTY_FAIL=clCreateKernel:-6:2");
    assert_not_covered("FAULTY_FAIL=clCreateKernel:-6");
    assert_not_covered("FAULTY_FAIL=clCreateKernel:-45:2");
}

Test(symptoms, a_failed_build_is_known_by_what_the_compiler_says)
{
    const char *fault = "POCL_EXTRA_BUILD_FLAGS=-Dget_global_id=missing";
    make_folder_of_traces();
    assert_matches(update_with(fault), "^symptom = CL_BUILD_PROGRAM_FAILURE .*missing");
    assert_covered(fault);
    assert_not_covered("FAULTY_FAIL=clBuildProgram:-11");
}

Test(symptoms, a_crash_is_known_by_its_kernel_wherever_it_is_noticed)
{
    make_folder_of_traces();
    assert_contains(update_with("FAULTY_CRASH=clEnqueueNDRangeKernel:2"),
                    "symptom = the driver crashed with SIGSEGV / kernel add\n");
    assert_covered("FAULTY_CRASH=clEnqueueNDRangeKernel:2");
    assert_covered("FAULTY_CRASH=clFinish");
    assert_not_covered("FAULTY_ABORT=clEnqueueNDRangeKernel:2");
    assert_not_covered("FAULTY_CRASH=clBuildProgram");
}

/* Both calls come before the build, which may outlast such a timeout on a busy machine. */
Test(symptoms, a_hang_is_known_by_its_call_whatever_the_timeout)
{
    const char *target = with_fault("FAULTY_HANG=clCreateProgramWithSource");
    make_folder_of_traces();
    run_ok("rm s/calls.cltape");
    json_t *report = run_suite(1, text("%s --timeout 2", target));
    const char *entry = text("[add]\nexpect = hang\nreason = r\nsymptom = %s\n",
                             text_at(report, "cases.0.symptoms.0"));
    assert_text(outcomes(run_expecting(entry, 0, text("%s --timeout 3", target))), "expected-fail");
    run_suite(1, text("%s --timeout 2", with_fault("FAULTY_HANG=clCreateCommandQueue")));
}

Test(symptoms, a_symptom_that_is_written_by_hand_needs_only_some_words)
{
    make_folder_of_traces();
    write_file("s/expectations.ini",
               "[add]\nexpect = fail\nreason = r\nsymptom = Wrong data, kernel a*\n"
               "symptom = \"cl_out_of_host_memory\" # now and then\nsymptom = call 1\n");
    assert_covered("FAULTY_SKIP=add");
    assert_covered("FAULTY_FAIL=clCreateKernel:-6");
    assert_not_covered("FAULTY_FAIL=clEnqueueReadBuffer:-45");
}

Test(symptoms, an_entry_without_one_does_not_hide_a_device_on_which_all_fails)
{
    make_folder_of_traces();
    write_file("s/expectations.ini", "[add]\nexpect = mismatch\nreason = r\n");
    assert_covered("FAULTY_CORRUPT=add");
    json_t *report = run_suite(1, with_fault("FAULTY_SKIP=*"));
    assert_contains(text_at(report, "cases.0.message"), "even a trivial kernel fails");
    update_with("FAULTY_FAIL=clBuildProgram:-11");
    assert_covered("FAULTY_FAIL=clBuildProgram:-11");

    write_file("s/expectations.ini", "[add]\nexpect = flaky\nreason = r\n");
    assert_not_covered("FAULTY_CRASH=clBuildProgram");
}

Test(symptoms, an_entry_without_one_covers_an_error_only_if_its_reason_tells_of_it)
{
    static const char call[] = "FAULTY_FAIL=clCreateKernel:-6:2",
                      unnamed[] = "FAULTY_FAIL=clCreateKernel:-9999:2",
                      build[] = "POCL_EXTRA_BUILD_FLAGS=-Dget_global_id=nope";
    static const struct {
        const char *reason, *fault;
        bool is_covered;
    } cases[] = {
        {"The compiler gets the sum wrong", build, false},
        {"It does not compile", build, true},
        {"It does not compile", call, false},
        {"A bug", unnamed, false},
        {"CL_OUT_OF_HOST_MEMORY, see bug 12", call, true},
        {"clCreateKernel fails", unnamed, true},
        {"call 19 clEnqueueReadBuffer: mem#3 differs", "FAULTY_FAIL=clEnqueueReadBuffer:-45",
         false},
    };
    make_folder_of_traces();
    run_ok("rm s/calls.cltape");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *entry = text("[add]\nexpect = mismatch\nreason = %s\n", cases[i].reason);
        assert_text(
            outcomes(run_expecting(entry, !cases[i].is_covered, with_fault(cases[i].fault))),
            cases[i].is_covered ? "expected-fail" : "fail");
    }
}

Test(symptoms, a_reason_that_begins_with_a_call_names_that_call)
{
    make_folder_of_traces();
    write_file("s/expectations.ini", "[add]\nexpect = mismatch\nreason = call 19 "
                                     "clEnqueueReadBuffer: mem#3 differs at offset 0\n");
    assert_covered("FAULTY_CORRUPT=add");
    assert_not_covered("FAULTY_FAIL=clCreateKernel:-6:2");
}

/* A mismatch counts only when it comes twice, so each takes two ones in the schedule. */
Test(symptoms, an_update_repeats_a_case_before_it_believes_a_failure_or_a_pass)
{
    const char *fault = "FAULTY_CORRUPT=add," SCHEDULED;
    make_folder_of_traces();
    write_file("schedule", "1111111111111111111111111111111111111111");
    assert_contains(update_with(fault), "expect = mismatch\n");
    write_file("schedule", "0111111111111111111111111111111111111111");
    assert_contains(update_with(fault), "expect = flaky\n");

    write_file("s/expectations.ini", "");
    write_file("schedule", "1111100000000000000000000000000000000000");
    const char *entry = update_with(fault);
    assert_contains(entry, "expect = flaky\n");
    assert_contains(entry, "symptom = wrong data / kernel add\n");
    assert_text(outcomes(run_suite(0, with_fault("FAULTY_CORRUPT=add:::40"))), "flaky pass");
    assert_text(outcomes(run_suite(0, with_fault(OTHER_RELEASE))), "pass pass");
    assert_not_covered("FAULTY_FAIL=clBuildProgram:-11");

    update_with("FAULTY_FAIL=clBuildProgram:-11");
    assert_text(update_with(OTHER_RELEASE), entry);
}
