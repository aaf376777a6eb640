/* `cltape errors` derives each cause from the recorded state. */
#include "tests/harness/harness.h"

SUITE(errors);

static const char *cause_of_only_error(const char *function, const char *error)
{
    json_t *errors = trace_errors();
    assert_number(length_at(errors, ""), 1);
    assert_number(number_at(errors, "0.call"), call_id(function, 1));
    assert_text(text_at(errors, "0.function"), function);
    assert_text(text_at(errors, "0.error"), error);
    return text_at(errors, "0.cause");
}

static const char *cause_of_bad_local_size(void)
{
    return cause_of_only_error("clEnqueueNDRangeKernel", "CL_INVALID_WORK_GROUP_SIZE");
}

Test(errors, none_in_a_correct_program)
{
    record("everyday two_kernels");
    assert_number(length_at(trace_errors(), ""), 0);
}

Test(errors, the_argument_that_was_never_set)
{
    record("mistakes unset_argument");
    const char *cause = cause_of_only_error("clEnqueueNDRangeKernel", "CL_INVALID_KERNEL_ARGS");
    assert_matches(cause, "argument 1\\b.*never set");
    cr_assert_not(g_regex_match_simple("\\b[02]\\b", cause, 0, 0), "%s", cause);
}

Test(errors, the_limit_that_a_local_size_broke)
{
    record(ON_FAULTY "FAULTY_MAX_WORK_GROUP_SIZE=48 mistakes local_size 256 128");
    assert_matches(cause_of_bad_local_size(), "\\b128\\b.*limit.*\\b48\\b");
}

Test(errors, a_local_size_that_does_not_divide_the_global_size)
{
    record("mistakes local_size 100 7");
    const char *cause = cause_of_bad_local_size();
    assert_matches(cause, "\\b100\\b");
    assert_matches(cause, "\\b7\\b");
    assert_matches(cause, "divi|multiple");
}

Test(errors, the_call_that_released_the_object)
{
    record(ON_FAULTY "FAULTY_FAIL=clEnqueueReadBuffer:-38 mistakes use_after_release");
    assert_matches(cause_of_only_error("clEnqueueReadBuffer", "CL_INVALID_MEM_OBJECT"),
                   text("mem#1.*released.*call %lld\\b", call_id("clReleaseMemObject", 2)));
}

/* The sample never asks for the log. */
Test(errors, the_compilers_message_with_its_source_line)
{
    record("mistakes compile_error");
    const char *cause = cause_of_only_error("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE");
    assert_contains(cause, "undeclared identifier 'misspelt'");
    assert_contains(cause, "out[1] = misspelt + 41;");
    assert_lacks(cause, "out[0] = 1;");
}

Test(errors, the_source_line_after_a_line_directive)
{
    record("mistakes renumbered_compile_error");
    assert_matches(cause_of_only_error("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE"),
                   "line 101: .*\\n +\\{ misspelt; \\}");
}

Test(errors, arguments_that_the_driver_does_not_describe_are_named_from_the_source)
{
    record("mistakes undescribed_arguments -w");
    json_t *errors = trace_errors();
    assert_contains(text_at(errors, "0.cause"), "NULL arg_value for argument 1 (float weight)");
    assert_contains(text_at(errors, "1.cause"),
                    "argument 2 (global const float *in) was never set");
}

Test(errors, the_missing_list_of_a_call_that_never_returned)
{
    try_record(ON_FAULTY "FAULTY_CRASH=clEnqueueMarkerWithWaitList mistakes missing_wait_list");
    assert_contains(text_at(trace_errors(), "0.cause"), "event_wait_list is NULL, but");
}

Test(errors, the_size_or_format_of_a_refused_image)
{
    record("mistakes impossible_images");
    json_t *errors = trace_errors();
    assert_matches(text_at(errors, "0.cause"), "width 1073741824 is above");
    assert_contains(text_at(errors, "1.cause"), "CL_RGB, CL_UNORM_INT8");
}

Test(errors, in_words)
{
    record("mistakes unset_argument");
    assert_matches(run_ok("cltape errors " TRACE)->out,
                   text("^call %lld clEnqueueNDRangeKernel\\(blend\\) failed: "
                        "CL_INVALID_KERNEL_ARGS\\n  .*never set",
                        call_id("clEnqueueNDRangeKernel", 1)));
}

Test(errors, probes_are_set_apart)
{
    record("mistakes probes_and_two_failures");
    json_t *errors = trace_errors();
    assert_number(length_at(errors, ""), 2);
    assert_text(text_at(errors, "0.function"), "clCreateBuffer");
    assert_text(text_at(errors, "1.function"), "clEnqueueReadBuffer");
    assert_number(number_at(trace_info(), "failed"), 2);
    assert_matches(run_ok("cltape errors " TRACE)->out, "2 routine probes");

    json_t *all = json_of(run_ok("cltape errors " TRACE " --all --json"));
    assert_number(length_at(all, ""), 4);
    assert_text(text_at(all, "0.error"), "CL_DEVICE_NOT_FOUND");
    assert_text(text_at(all, "1.function"), "clGetDeviceInfo");
}

Test(errors, a_query_that_fails_for_another_reason_is_no_probe)
{
    try_record(ON_FAULTY "FAULTY_FAIL=clGetDeviceIDs:-6 everyday three_calls");
    cause_of_only_error("clGetDeviceIDs", "CL_OUT_OF_HOST_MEMORY");
}

Test(errors, text_from_a_trace_stays_text)
{
    const char *const commands[] = {"errors " TRACE, "dump " TRACE, "info " TRACE,
                                    "query " TRACE " 'SELECT * FROM programs'"};
    record("mistakes awkward_text \"$(printf '\\033[2J')\"");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *words = run_ok("cltape %s", commands[i])->out;
        cr_assert(g_utf8_validate(words, -1, NULL) && !strpbrk(words, "\033\007"), "%s",
                  commands[i]);
        json_of(run_ok("cltape %s --json", commands[i]));
    }
    assert_contains(text_at(trace_errors(), "0.cause"), "DROP TABLE calls;");
}
