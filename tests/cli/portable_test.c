/* What a program sees under `record --portable`, and what becomes of its trace. */
#include "tests/harness/harness.h"

#define ON_NVIDIA                                                                                  \
    ON_FAULTY "FAULTY_PLATFORM_NAME='NVIDIA CUDA' FAULTY_PLATFORM_VENDOR='NVIDIA Corporation' "    \
              "FAULTY_PLATFORM_VERSION='OpenCL 3.0 CUDA 13.0.1' FAULTY_DEVICE_NAME='Big GPU' "     \
              "FAULTY_DEVICE_VENDOR='NVIDIA Corporation' FAULTY_DEVICE_VERSION='OpenCL 3.1 CUDA' " \
              "FAULTY_EXTRAS=1 "

SUITE(portable);

static const char *shown(const char *option, const char *driver)
{
    return run_ok("cltape record -o " TRACE " %s -- %s portability describe", option, driver)->out;
}

Test(portable, the_program_sees_common_limits_and_extensions)
{
    assert_matches(shown("", ""), "^items 4096 4096$");
    assert_text(json_as_text(value_at(trace_info(), "portable")), "false");
    long long own_errors = number_at(trace_info(), "failed");
    const char *seen = shown("--portable", "");
    assert_matches(seen, "^items 256 256$");
    assert_matches(seen, "^kernel items 256$");
    assert_matches(seen, "^local 32768, alignment 4096, doubles 0, SVM 0$");
    assert_matches(seen, "^name Portable Computing Language$");
    assert_number(count_occurrences(seen, "cl_khr_byte_addressable_store"), 2);
    assert_lacks(seen, "fp64");
    assert_lacks(seen, "cl_pocl");
    assert_matches(seen, "^command buffers -30$");
    assert_matches(seen, "^alpha formats 0$");
    assert_number(length_at(assert_verdict(replay_on_pocl(), "match"), "adaptations"), 0);
    assert_number(number_at(trace_info(), "failed"), own_errors);
}

Test(portable, the_vendor_is_hidden_from_the_program_and_not_from_the_trace)
{
    assert_contains(shown("", ON_NVIDIA), "cl_nv_");
    const char *seen = shown("--portable", ON_NVIDIA);
    assert_lacks(seen, "NVIDIA");
    assert_lacks(seen, "CUDA");
    assert_lacks(seen, "cl_nv_");
    assert_matches(seen, "^device Big GPU$");
    assert_matches(seen, "^version OpenCL 3.0 $");
    json_t *info = trace_info();
    assert_text(text_at(info, "devices.0.platform"), "NVIDIA CUDA");
    assert_text(text_at(info, "devices.0.version"), "OpenCL 3.1 CUDA");
    cr_assert(flag_at(info, "portable"));
    assert_matches(run_ok("cltape info " TRACE)->out, "^Portable .*common drivers$");
}

Test(portable, a_limit_is_never_raised)
{
    assert_matches(shown("--portable", ON_FAULTY "FAULTY_MAX_WORK_GROUP_SIZE=32"), "^items 32 32$");
}

Test(portable, a_target_takes_the_place_of_common_drivers)
{
    const char *seen = shown("--portable=\"$FAULTY,FAULTY_MAX_WORK_GROUP_SIZE=512,"
                             "FAULTY_HIDE_EXTENSIONS=cl_khr_spir,FAULTY_DEVICE_NAME=Acme X100\"",
                             "");
    assert_matches(seen, "^kernel items 512$");
    assert_contains(seen, "cl_khr_fp64");
    assert_matches(seen, "^command buffers 0$");
    assert_lacks(seen, "cl_khr_spir");
    assert_text(text_at(trace_info(), "portable_to"), "Acme X100");
    assert_lacks(shown("--portable=" RUSTICL, ""), "fp64");
}

Test(portable, a_bad_target_is_refused_before_the_program_runs)
{
    assert_status(run("cltape record --portable=missing.icd touch ran"), 2);
    assert_status(run("cltape record --portable= touch ran"), 2);
    cr_assert_not(file_exists("ran"));
    assert_text(run_ok("cltape record -o " TRACE " --portable echo --portable x")->out,
                "--portable x\n");
}

Test(portable, a_program_that_fails_may_have_missed_something)
{
    const struct run *failing =
        run("cltape record --portable sh -c 'portability describe; exit 3'");
    assert_status(failing, 3);
    assert_contains(failing->err, "--portable=TARGET");
    assert_lacks(run_ok("cltape record --portable portability describe")->err, "--portable");
}

Test(portable, a_refusal_suggests_it_and_it_helps)
{
    const char *small = "FAULTY_KERNEL_WORK_GROUP_SIZE=256";
    record("portability largest_groups");
    assert_contains(listed(assert_verdict(replay_with("--on " RUSTICL), "unsupported"), "notes"),
                    "--portable");
    assert_contains(
        listed(assert_verdict(replay_on_faulty(OTHER_RELEASE ",%s", small), "unsupported"),
               "notes"),
        "--portable");
    run_ok("cltape record -o " TRACE " --portable portability largest_groups");
    assert_verdict(replay_with("--on " RUSTICL), "match");
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",%s,FAULTY_CORRUPT=*", small), "mismatch");
    assert_lacks(
        listed(assert_verdict(replay_on_faulty("FAULTY_MAX_WORK_GROUP_SIZE=32"), "unsupported"),
               "notes"),
        "--portable");
}

Test(portable, cached_binaries_stay_out_of_the_trace)
{
    run_ok("program_kinds cached_binary");
    run_ok("cltape record -o " TRACE " --portable program_kinds cached_binary");
    cr_assert_not(flag_at(trace_info(), "tied_to_driver"));
    /* A program that caches by the driver's version is never offered an earlier run's. */
    const char *first = shown("--portable", "");
    assert_number(count_occurrences(first, " portable-"), 1);
    cr_assert_str_neq(first, shown("--portable", ""));
}

Test(portable, the_device_stays_the_same_after_the_recording_has_ended)
{
    const struct run *recording =
        run_ok("cltape record -o " TRACE " --portable --max-size 1K portability describe_late");
    assert_contains(recording->err, "--max-size");
    assert_matches(recording->out, "^items 256 256$");
    assert_number(count_occurrences(recording->out, " portable-"), 1);
}
