/* An error is put down to a device's limits only if the call asks for more than it has. */
#include "tests/harness/harness.h"

#define COUNT_UP \
    "kernel void compute(global uint *out) { out[get_global_id(0)] = get_global_id(0); }"

SUITE(refusals);

Test(refusals, an_error_that_no_limit_explains_is_a_mismatch_on_any_driver)
{
    static const char *const failures[] = {
        "clCreateBuffer:-61",        "clCreateBuffer:-4",          "clCreateBuffer:-59",
        "clCreateBuffer:-42",        "clEnqueueNDRangeKernel:-54", "clEnqueueNDRangeKernel:-55",
        "clEnqueueNDRangeKernel:-4", "clEnqueueReadBuffer:-13",    "clBuildProgram:-43",
        "clBuildProgram:-3",         "clCreateCommandQueue:-35",   "clSetKernelArg:-59",
    };
    record("pipeline brief");
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++)
        assert_verdict(replay_on_faulty("%s,FAULTY_FAIL=%s", i % 2 ? OTHER_VENDOR : OTHER_RELEASE,
                                        failures[i]),
                       "mismatch");
}

Test(refusals, an_error_for_an_image_or_shared_memory_that_the_device_offers_is_a_mismatch)
{
    record_kernel("picture", "kernel void compute(write_only image2d_t out) {}", "", 1);
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_FAIL=clCreateImage2D:-10"), "mismatch");
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_FAIL=clCreateImage2D:-40"), "mismatch");
    record("shared_memory fine_between_launches");
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_FAIL=clSVMAlloc:-6"), "mismatch");
}

Test(refusals, a_kernels_own_limit_is_unsupported_only_where_it_is_exceeded)
{
    const char *tight = OTHER_RELEASE ",FAULTY_KERNEL_WORK_GROUP_SIZE=32";
    record_kernel("zeroed", COUNT_UP, "", 64);
    assert_contains(text_at(assert_verdict(replay_on_faulty("%s", tight), "unsupported"), "reason"),
                    "at most 32 items, and the launch needs 64");
    record_kernel("zeroed", COUNT_UP, "", 32);
    assert_verdict(replay_on_faulty("%s,FAULTY_FAIL=clEnqueueNDRangeKernel:-54", tight),
                   "mismatch");
}

Test(refusals, running_out_of_memory_is_unsupported_only_on_a_device_that_is_filling_up)
{
    const char *fails = OTHER_RELEASE ",FAULTY_FAIL=clEnqueueNDRangeKernel:-4";
    record_kernel("zeroed", COUNT_UP, "", 1);
    assert_contains(
        text_at(assert_verdict(replay_on_faulty("%s,FAULTY_GLOBAL_MEM_SIZE=20000", fails),
                               "unsupported"),
                "reason"),
        "the program needs 16384");
    assert_verdict(replay_on_faulty("%s,FAULTY_GLOBAL_MEM_SIZE=2000000", fails), "mismatch");
}

Test(refusals, only_an_optional_build_option_may_be_refused)
{
    const char *refuses = OTHER_RELEASE ",FAULTY_FAIL=clBuildProgram:-43";
    record_kernel("zeroed", COUNT_UP, "-g", 1);
    assert_verdict(replay_on_faulty("%s", refuses), "unsupported");
    record_kernel("zeroed", COUNT_UP, "-D A=1 -cl-std=CL1.2 -cl-mad-enable", 1);
    assert_verdict(replay_on_faulty("%s", refuses), "mismatch");
}

Test(refusals, a_launch_that_no_device_may_run_must_be_refused_again)
{
    record("mistakes local_size 100 7");
    assert_lacks(listed(assert_verdict(replay_on_faulty(OTHER_RELEASE), "match"), "adaptations"),
                 "left out");
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_SKIP=*"), "mismatch");
}

Test(refusals, a_recorded_refusal_is_left_out_only_if_a_limit_explains_it)
{
    write_file("compute.cl", COUNT_UP);
    record(ON_FAULTY "FAULTY_KERNEL_WORK_GROUP_SIZE=32 kernel_file zeroed compute.cl '' 64");
    assert_contains(listed(assert_verdict(replay_on_faulty(OTHER_RELEASE), "match"), "adaptations"),
                    "left out");
    record(ON_FAULTY "FAULTY_FAIL=clEnqueueNDRangeKernel:-54 kernel_file zeroed compute.cl '' 64");
    assert_verdict(replay_on_faulty(OTHER_RELEASE), "mismatch");
}

Test(refusals, opencl_c_3_0_is_used_only_where_2_0_is_refused)
{
    record_kernel("zeroed", COUNT_UP, "-cl-std=CL2.0", 1);
    assert_lacks(listed(assert_verdict(replay_on_faulty(OTHER_RELEASE), "match"), "adaptations"),
                 "CL3.0");
    const char *refuses = OTHER_RELEASE ",FAULTY_FAIL=clBuildProgram:-11:1";
    assert_contains(listed(assert_verdict(replay_on_faulty("%s", refuses), "match"), "adaptations"),
                    "-cl-std=CL2.0 becomes -cl-std=CL3.0");
    assert_verdict(replay_on_faulty("%s,FAULTY_CORRUPT=compute", refuses), "mismatch");
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_FAIL=clBuildProgram:-11"), "mismatch");
}

Test(refusals, a_failed_link_is_reported_by_its_cause)
{
    record_kernel("zeroed",
                  "uint lost(void);\nkernel void compute(global uint *out) { *out = VALUE; }",
                  "-DVALUE=1", 1);
    json_t *report = assert_verdict(replay_with("--build-options -DVALUE=lost\\(\\)"), "mismatch");
    assert_contains(text_at(report, "first.message"), "Cannot find symbol lost");
}
