/* Replaying on a device that is not the recorded one: what is refused, and what is adapted. */
#include "tests/harness/harness.h"

#define COUNT_UP \
    "kernel void compute(global uint *out) { out[get_global_id(0)] = get_global_id(0); }"
#define IN_DOUBLES \
    "kernel void compute(global float *out) { double d = get_global_id(0); *out = d; }"
#define NO_DOUBLES OTHER_RELEASE ",FAULTY_HIDE_EXTENSIONS=cl_khr_fp64"

SUITE(preflight);

Test(preflight, everything_that_is_lacking_is_named_with_its_first_call)
{
    const char *poor = NO_DOUBLES
        ",FAULTY_MAX_ALLOC=4096,FAULTY_MAX_WORK_GROUP_SIZE=32,FAULTY_CRASH=clCreateBuffer";
    record_kernel("zeroed", IN_DOUBLES, "", 64);
    for (const char *const *options = (const char *[]){"--check", "", NULL}; *options; options++) {
        json_t *report = assert_verdict(replay_on_faulty_with(poor, *options), "unsupported");
        assert_number(number_at(report, "calls"), 0);
        assert_number(length_at(report, "lacks"), 3);
        assert_contains(text_at(report, "lacks.0.what"), "CL_DEVICE_MAX_MEM_ALLOC_SIZE is 4096");
        assert_number(number_at(report, "lacks.0.call"), call_id("clCreateBuffer", 1));
        assert_text(text_at(report, "lacks.1.what"), "cl_khr_fp64");
        assert_number(number_at(report, "lacks.1.call"), call_id("clBuildProgram", 1));
        assert_contains(text_at(report, "lacks.2.what"), "--any-local-size");
    }
}

Test(preflight, what_the_recorded_device_only_advertised_is_not_needed)
{
    record_kernel("zeroed", "// no double here\n" COUNT_UP, "", 32);
    const char *modest = NO_DOUBLES ",FAULTY_MAX_ALLOC=65536,FAULTY_MAX_WORK_GROUP_SIZE=32";
    assert_verdict(
        replay_on_faulty_with(text("%s,FAULTY_CRASH=clEnqueueNDRangeKernel", modest), "--check"),
        "runnable");
    assert_verdict(replay_on_faulty("%s", modest), "match");
}

Test(preflight, the_compiler_decides_what_a_condition_leaves)
{
    const char *source = "#if WIDE\n" IN_DOUBLES "\n#else\n" COUNT_UP "\n#endif\n";
    record_kernel("zeroed", source, "-DWIDE=1", 1);
    assert_text(text_at(assert_verdict(replay_with("--on " RUSTICL " --check"), "unsupported"),
                        "lacks.0.what"),
                "cl_khr_fp64");
    assert_contains(text_at(assert_verdict(replay_with("--on " RUSTICL), "unsupported"), "reason"),
                    "cl_khr_fp64");
    record_kernel("zeroed", source, "-DWIDE=0", 1);
    assert_verdict(replay_with("--on " RUSTICL " --check"), "runnable");
    assert_verdict(replay_with("--on " RUSTICL), "match");
}

Test(preflight, a_build_that_fails_for_no_lack_is_a_mismatch)
{
    record_kernel("zeroed",
                  "#ifndef __clang_major__\n#elif __clang_major__ > 0 && defined(BROKEN)\n#error "
                  "broken\n#endif\n" COUNT_UP,
                  "", 1);
    json_t *report =
        assert_verdict(replay_with("--on " RUSTICL " --build-options -DBROKEN"), "mismatch");
    assert_contains(text_at(report, "first.message"), "broken");
}

Test(preflight, code_that_depends_on_a_lost_extension_puts_differences_in_doubt)
{
    record_kernel(
        "zeroed",
        "kernel void compute(global int *out) {\n#ifdef cl_khr_fp64\n*out = 1;\n#endif\n}", "", 1);
    assert_contains(text_at(assert_verdict(replay_with("--on " RUSTICL), "unsupported"), "reason"),
                    "cl_khr_fp64");
    record_kernel(
        "zeroed",
        "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n" COUNT_UP, "",
        1);
    assert_verdict(replay_on_faulty(NO_DOUBLES ",FAULTY_CORRUPT=compute"), "mismatch");
}

Test(preflight, shared_memory_is_named)
{
    record("shared_memory fine_between_launches");
    assert_contains(listed(assert_verdict(replay_with("--on " RUSTICL), "unsupported"), "lacks"),
                    "fine-grained SVM");
}

SUITE(adaptation);

/* The trace must match with this adaptation, still show a fault, and be refused under --strict. */
static void check_adapted(const char *variables, const char *adaptation)
{
    assert_contains(
        listed(assert_verdict(replay_on_faulty("%s", variables), "match"), "adaptations"),
        adaptation);
    assert_verdict(replay_on_faulty("%s,FAULTY_CORRUPT=*", variables), "mismatch");
    assert_verdict(replay_on_faulty_with(variables, "--strict"), "unsupported");
}

#define ADAPTED(name, command, variables, wording) \
    Test(adaptation, name)                         \
    {                                              \
        record(command);                           \
        check_adapted(variables, wording);         \
    }

#define WITH_EXTRAS ON_FAULTY "FAULTY_EXTRAS=1 "

ADAPTED(a_vendors_buffer, WITH_EXTRAS "looked_up nv_buffer", "",
        "clCreateBufferNV is replaced by clCreateBuffer")
ADAPTED(a_khr_form, WITH_EXTRAS "looked_up khr_queue", "",
        "is replaced by clCreateCommandQueueWithProperties")
ADAPTED(a_core_form, "portability out_of_order_queue", OPENCL_1_2 ",FAULTY_EXTRAS=1",
        "by clCreateCommandQueueWithPropertiesKHR")
ADAPTED(a_queue_on_1_2, "portability out_of_order_queue",
        OPENCL_1_2 ",FAULTY_CRASH=clCreateCommandQueueWithProperties", "by clCreateCommandQueue ")
ADAPTED(a_clone_on_1_2, "identities cloned_kernel", OPENCL_1_2 ",FAULTY_CRASH=clCloneKernel",
        "clCloneKernel is replaced")
ADAPTED(a_sampler_on_1_2, "image_kinds samplers", OPENCL_1_2, "by clCreateSampler")
ADAPTED(properties_on_1_2, "host_memory created_with_properties", OPENCL_1_2, "by clCreateBuffer")
ADAPTED(a_sub_device, "contexts sub_device", OTHER_RELEASE ",FAULTY_FAIL=clCreateSubDevices:-18",
        "whole device stands in")
ADAPTED(two_devices_on_one, "env POCL_DEVICES='pthread pthread' contexts two_devices", "",
        "also stands in")
ADAPTED(a_binary_that_the_trace_saw_made, "program_kinds binary_round_trip", OTHER_VENDOR,
        "rebuilt from its source")

static void check_adapted_to_rusticl(const char *scenario, const char *adaptation)
{
    record("portability %s", scenario);
    assert_contains(listed(assert_verdict(replay_with("--on " RUSTICL), "match"), "adaptations"),
                    adaptation);
    write_file("twice.cl", "kernel void increment(global uchar *b) { b[get_global_id(0)] += 2; }");
    assert_verdict(replay_with("--on " RUSTICL " --replace-program twice.cl"), "mismatch");
    assert_verdict(replay_with("--on " RUSTICL " --strict"), "unsupported");
}

Test(adaptation, a_misaligned_part)
{
    check_adapted_to_rusticl("closely_aligned_part", "misaligned sub-buffer");
}

Test(adaptation, an_out_of_order_queue)
{
    check_adapted_to_rusticl("out_of_order_queue", "OUT_OF_ORDER_EXEC_MODE_ENABLE is dropped");
}

Test(adaptation, a_hang_that_an_in_order_queue_causes_is_not_the_drivers)
{
    record("portability overtaking");
    assert_contains(
        text_at(assert_verdict(replay_with("--timeout 3 --on " RUSTICL), "unsupported"), "reason"),
        "out-of-order");
}

Test(adaptation, another_vendors_build_options_are_dropped)
{
    record_kernel("zeroed", COUNT_UP, "-Werror -DKEPT", 1);
    assert_contains(listed(assert_verdict(replay_on_faulty(OTHER_VENDOR), "match"), "adaptations"),
                    "-Werror is dropped");
    assert_lacks(listed(assert_verdict(replay_on_faulty(OTHER_RELEASE), "match"), "adaptations"),
                 "dropped");
}

Test(adaptation, a_vendors_flag_goes_to_its_other_releases_unless_they_refuse_it)
{
    const char *dropped = "flag 0x40 is dropped";
    record("portability vendors_flag");
    assert_lacks(listed(assert_verdict(replay_on_faulty(OTHER_RELEASE), "match"), "adaptations"),
                 dropped);
    assert_contains(listed(assert_verdict(replay_on_faulty(OTHER_VENDOR), "match"), "adaptations"),
                    dropped);
    const struct run *refusing =
        replay_on_faulty(OTHER_RELEASE ",FAULTY_FAIL=clCreateBuffer:-30:2");
    assert_contains(listed(assert_verdict(refusing, "match"), "adaptations"), dropped);
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_FAIL=clCreateBuffer:-30:1"), "mismatch");
}

Test(adaptation, each_driver_may_follow_its_own_version_of_opencl)
{
    const char *cause = "a local argument of size 0 is valid only from OpenCL 3.1 on";
    const char *newer = OTHER_RELEASE ",FAULTY_DEVICE_VERSION=OpenCL 3.1 new";
    record("portability empty_local_argument");
    assert_contains(listed(assert_verdict(replay_on_faulty("%s", newer), "match"), "adaptations"),
                    cause);
    assert_verdict(replay_on_faulty("%s,FAULTY_CORRUPT=increment", newer), "mismatch");
    assert_lacks(listed(assert_verdict(replay_on_faulty(OTHER_RELEASE), "match"), "adaptations"),
                 cause);
}

Test(adaptation, a_local_size_changes_only_on_request)
{
    const char *small = "FAULTY_MAX_WORK_GROUP_SIZE=48";
    record_kernel("zeroed", COUNT_UP, "", 128);
    assert_contains(text_at(assert_verdict(replay_on_faulty("%s", small), "unsupported"), "reason"),
                    "--any-local-size");
    assert_contains(
        listed(assert_verdict(replay_on_faulty_with(small, "--any-local-size"), "match"),
               "adaptations"),
        "smaller local size");
    assert_verdict(
        replay_on_faulty_with(text("%s,FAULTY_CORRUPT=compute", small), "--any-local-size"),
        "mismatch");

    record_kernel(
        "zeroed",
        "kernel void compute(global uint *out) { out[get_global_id(0)] = get_local_id(0); }", "",
        128);
    assert_verdict(replay_on_faulty_with(small, "--any-local-size"), "unsupported");
}

Test(adaptation, a_launch_that_the_recorded_device_refused_does_not_run_on_a_larger_one)
{
    write_file("compute.cl", COUNT_UP);
    record(ON_FAULTY "FAULTY_MAX_WORK_GROUP_SIZE=32 kernel_file zeroed compute.cl '' 128");
    assert_contains(listed(assert_verdict(replay_on_pocl(), "match"), "adaptations"),
                    "CL_INVALID_WORK_GROUP_SIZE");
    assert_verdict(replay_with("--on pocl.icd --strict"), "unsupported");
}

/* Each copy's function refuses the other's context, and one of them has no such function. */
Test(adaptation, functions_come_from_the_targets_own_platform)
{
    record(WITH_EXTRAS "looked_up nv_buffer");
    run_ok("mkdir vendors && cp /etc/OpenCL/vendors/pocl.icd vendors/c.icd && for name in a b; do "
           "cp \"$(cat \"$FAULTY\")\" $name.so && echo \"$PWD/$name.so\" >vendors/$name.icd; done");
    for (int device = 0; device < 3; device++) {
        json_t *report =
            assert_verdict(replay_with("--on vendors/,FAULTY_EXTRAS=1,%d", device), "match");
        assert_number(length_at(report, "adaptations"), device == 2);
    }
}

Test(adaptation, two_platforms_stay_two_or_become_one)
{
    run_ok("mkdir vendors && for name in a b; do cp \"$(cat \"$FAULTY\")\" $name.so && echo "
           "\"$PWD/$name.so\" >vendors/$name.icd; done");
    record("env OCL_ICD_VENDORS=./vendors FAULTY_EXTRAS=1 looked_up two_platforms");
    assert_number(length_at(assert_verdict(replay_with("--on vendors/,FAULTY_EXTRAS=1"), "match"),
                            "adaptations"),
                  0);
    check_adapted("FAULTY_EXTRAS=1", "also stands in");
}

SUITE(races);

Test(races, a_difference_is_the_drivers_only_if_the_commands_are_in_order)
{
    record("portability two_queues ordered");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:1"), "mismatch");
    record("portability two_queues racing");
    json_t *report = assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:1"), "unsupported");
    assert_contains(text_at(report, "reason"),
                    text("calls %lld and", call_id("clEnqueueNDRangeKernel", 2)));
}

SUITE(cached_binaries);

#define CACHING "program_kinds cached_binary"

static void record_cold_and_warm(void)
{
    run_ok("cltape record -o cold.cltape -- " CACHING);
    record(CACHING);
}

Test(cached_binaries, they_are_built_and_replay_on_a_device_without_a_compiler)
{
    record_cold_and_warm();
    assert_verdict(replay_on_faulty("FAULTY_NO_COMPILER=1"), "match");
    assert_verdict(replay_on_faulty("FAULTY_NO_COMPILER=1,FAULTY_CORRUPT=increment"), "mismatch");
    assert_verdict(replay_on_faulty("FAULTY_NO_COMPILER=1,FAULTY_CRASH=clBuildProgram"), "crash");
    json_t *report = assert_verdict(
        run("cltape replay cold.cltape --json --check --on \"$FAULTY,FAULTY_NO_COMPILER=1\""),
        "unsupported");
    assert_text(text_at(report, "lacks.0.what"), "a compiler");
}

Test(cached_binaries, another_trace_supplies_their_sources)
{
    record_cold_and_warm();
    assert_contains(text_at(assert_verdict(replay_with("--on " RUSTICL), "unsupported"), "reason"),
                    "--programs-from");
    json_t *report =
        assert_verdict(replay_with("--on " RUSTICL " --programs-from cold.cltape"), "match");
    assert_contains(listed(report, "adaptations"), "--programs-from");
    assert_verdict(replay_on_faulty_with(OTHER_VENDOR ",FAULTY_CORRUPT=increment",
                                         "--programs-from cold.cltape"),
                   "mismatch");
    assert_status(replay_with("--programs-from missing.cltape"), 2);
}

Test(cached_binaries, a_source_that_only_has_the_same_kernels_proves_no_fault)
{
    record_cold_and_warm();
    run_ok("cltape record -o alike.cltape -- identities cloned_kernel && cltape record -o "
           "unlike.cltape -- everyday two_kernels");
    assert_verdict(replay_on_faulty_with(OTHER_VENDOR, "--programs-from alike.cltape"), "match");
    assert_verdict(replay_on_faulty_with(OTHER_VENDOR ",FAULTY_CORRUPT=increment",
                                         "--programs-from alike.cltape"),
                   "unsupported");
    json_t *report = assert_verdict(
        replay_on_faulty_with(OTHER_VENDOR, "--programs-from unlike.cltape"), "unsupported");
    assert_contains(text_at(report, "reason"), "unlike.cltape has no source");
}

Test(adaptation, only_another_vendor_may_choose_another_error)
{
    const char *other_error = "FAULTY_FAIL=clEnqueueNDRangeKernel:-30";
    record("mistakes unset_argument");
    assert_contains(
        listed(assert_verdict(replay_on_faulty(OTHER_VENDOR ",%s", other_error), "match"),
               "adaptations"),
        "CL_INVALID_VALUE");
    assert_verdict(replay_on_faulty_with(text(OTHER_VENDOR ",%s", other_error), "--exact"),
                   "mismatch");
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",%s", other_error), "mismatch");
    assert_verdict(replay_on_faulty(OTHER_VENDOR ",FAULTY_SKIP=*"), "mismatch");
}

Test(adaptation, a_function_that_the_driver_leaves_out_is_not_called)
{
    record("contexts sub_device");
    assert_verdict(replay_with("--on " RUSTICL), "match");
}
