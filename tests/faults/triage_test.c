/* `cltape triage`. Unless a test says otherwise, the only unnamed voter is Oclgrind. */
#include "tests/harness/faults.h"

SUITE(triage);

#define NO_DRIVERS "OCL_ICD_VENDORS=\"$PWD/none\" OPENCL_VENDOR_PATH=\"$PWD/none\" "
#define MESA "/etc/OpenCL/vendors/" RUSTICL
#define POCL "/etc/OpenCL/vendors/pocl.icd,POCL_CACHE_DIR=$POCL_CACHE_DIR"
#define CORRUPT "FAULTY_CORRUPT=compute:0:0:2"
#define COUNTING COMPUTE("out[i] = i + 1;")

static const struct run *triage_after(const char *prefix, const char *options)
{
    if (run("command -v oclgrind")->status)
        cr_skip_test("Oclgrind is not installed");
    return run("rm -rf out; %s cltape triage " TRACE " -o out --no-reduce --json %s", prefix,
               options);
}

static const struct run *triage(const char *good, const char *bad, const char *options)
{
    return triage_after(NO_DRIVERS,
                        text("--good %s --bad %s %s", faulty(good), faulty(bad), options));
}

static json_t *assert_blame(const struct run *finished, const char *blame, int status)
{
    json_t *report = json_of(finished);
    cr_assert_str_eq(text_at(report, "blame"), blame, "%s", run_describe(finished));
    assert_status(finished, status);
    assert_contains(read_file("out/README.md"), "## Evidence");
    assert_contains(read_file("out/report.html"), "<h1>");
    cr_assert_eq(file_exists("out/small.cltape"), g_str_equal(blame, "driver"));
    cr_assert_eq(json_is_null(json_object_get(report, "culprit")), !g_str_equal(blame, "driver"));
    return report;
}

/* Returns the rule, with which the whole trace must match where it did not. */
static const char *assert_cured(const char *bad, const char *options)
{
    assert_verdict(replay_with("--on %s", faulty(bad)), "mismatch");
    assert_verdict(replay_with("--on %s --quirks out/workaround.ini %s", faulty(bad), options),
                   "match");
    return read_file("out/workaround.ini");
}

Test(triage, convicts_the_good_target_and_writes_all_that_a_vendor_needs)
{
    record_kernel("zeroed", COUNTING, "", 1);
    json_t *report = assert_blame(
        triage_after(NO_DRIVERS, text("--good %s --bad " MESA, faulty(CORRUPT))), "driver", 1);
    assert_contains(text_at(report, "culprit"), CORRUPT);
    assert_text(text_at(report, "first.kernel"), "compute");
    assert_contains(listed(report, "evidence"), "the target of --good");
    const char *readme = read_file("out/README.md");
    assert_contains(readme, "out[i] = i + 1;");
    assert_contains(readme, "| int 0 | 1 | 8388609 |");
    assert_matches(readme, "^\\| Wrong \\|.*Portable Computing Language");
    assert_contains(readme, "in 10 of 10 runs");

    run_ok("cp -r out/reproducer c && cd c && cc -Wall -Wextra -Werror main.c -lOpenCL -lm");
    assert_status(run_exported(""), 0);
    assert_status(run_exported(CORRUPT), 1);
    assert_text(text_at(report, "fallback"), MESA);
    assert_matches(assert_cured(CORRUPT, "--fallback " MESA), "^kernel = compute$");
    assert_verdict(replay_with("--on %s --quirks out/workaround.ini --fallback " MESA,
                               faulty(CORRUPT "," OTHER_RELEASE)),
                   "mismatch");
}

Test(triage, finds_the_culprit_among_the_installed_drivers)
{
    record_kernel("zeroed", COUNTING, "", 1);
    run_ok("mkdir vendors && cp \"$FAULTY\" vendors/acme.icd");
    json_t *report = assert_blame(
        triage_after(CORRUPT " FAULTY_PLATFORM_NAME=Acme CLTAPE_DRIVER_ENV='FAULTY_*' "
                             "OCL_ICD_VENDORS=\"$PWD/vendors\" OPENCL_VENDOR_PATH=\"$PWD/vendors\"",
                     ""),
        "driver", 1);
    assert_text(text_at(report, "culprit"), "acme.icd");
    assert_contains(listed(report, "evidence"), "The recording, from");
}

Test(triage, takes_the_cheapest_cure)
{
    const char *layer = "OPENCL_LAYERS=$(dirname $FAULTY)/libcltape_miscompile.so,"
                        "MISCOMPILE_FIND=i + 1,MISCOMPILE_REPLACE=";
    const char *const cases[][4] = {
        {COUNTING, "-cl-fast-relaxed-math",
         text("%si + 1\n#ifdef __FAST_RELAXED_MATH__\n+ 1\n#endif\n+ 0", layer), "remove_options"},
        {COUNTING, "", text("%si + 1 + (get_local_size(0) > 64)", layer), "max_local_size = 64"},
        {"kernel void compute(global float *out) { out[get_global_id(0)] = native_sqrt(out[999] + "
         "4); }",
         "", DEFINING("_cl_native_sqrt=_cl_native_cos"), "#define native_sqrt sqrt"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        record_kernel("zeroed", cases[i][0], cases[i][1], 128);
        assert_blame(triage("", cases[i][2], ""), "driver", 1);
        assert_contains(assert_cured(cases[i][2], ""), cases[i][3]);
    }
}

Test(triage, offers_no_cure_that_leaves_another_fault)
{
    record("pipeline brief");
    json_t *report = assert_blame(
        triage_after(NO_DRIVERS,
                     text("--good " POCL " --bad %s",
                          faulty("FAULTY_CORRUPT=scale,FAULTY_FAIL=clReleaseProgram:-44"))),
        "driver", 1);
    assert_text(listed(report, "workaround"), "null");
    assert_contains(listed(report, "evidence"), "but not the whole trace");
    cr_assert_not(file_exists("out/workaround.ini"));
}

Test(triage, blames_the_program_whether_or_not_drivers_differ)
{
    record_kernel("zeroed", COMPUTE("local int last; last = i; out[i] = last;"), "", 4);
    for (int differs = 0; differs < 2; differs++) {
        json_t *report = assert_blame(triage("", differs ? CORRUPT : "", ""), "program", 1);
        assert_text(text_at(report, "first.kernel"), "compute");
        assert_contains(read_file("out/README.md"), "data_race");
    }
}

/* Oclgrind has time for few of the groups, and the faulty driver spoils an element of the one with
 * the race. */
Test(triage, checks_the_work_group_that_writes_the_wrong_element)
{
    record_kernel(
        "zeroed",
        COMPUTE("local uint last; uint sum = i; for (int k = 0; k < 3000; k++) sum = 3 * sum + k;"
                "if (i / 4 == 37) { last = sum; sum += last & 0; } out[i] = sum;"),
        "", 4);
    assert_contains(
        text_at(assert_blame(triage("", "FAULTY_CORRUPT=compute:0:0:594", ""), "program", 1),
                "conclusion"),
        "data_race");
}

/* Oclgrind cannot run this kernel, so only the guard bytes show the write. It is of one element,
 * which the heap has room for in a replay without them. */
Test(triage, does_not_blame_the_program_for_an_overrun_on_one_driver)
{
    record_kernel("zeroed", COMPUTE("atomic_store((global atomic_int *)out + i + 0, 1);"),
                  "-cl-std=CL3.0", 1);
    const char *good = "OPENCL_LAYERS=$(dirname $FAULTY)/libcltape_miscompile.so,MISCOMPILE_FIND=i "
                       "+ 0,MISCOMPILE_REPLACE=i + 1793";
    assert_contains(listed(assert_blame(triage(good, "", ""), "unknown", 1), "evidence"),
                    "on no driver of another family");
}

Test(triage, blames_nobody_where_arithmetic_is_undefined)
{
    record_kernel("zeroed", COMPUTE("out[i] = (uchar)(i * 2.0f);"), "", 1);
    assert_contains(
        text_at(assert_blame(triage("", "FAULTY_CORRUPT=compute:0:0:803", ""), "unknown", 1),
                "conclusion"),
        "a conversion");
    record_kernel("zeroed", COMPUTE("out[i] = i * 0x12345678;"), "", 1);
    assert_contains(listed(assert_blame(triage("", CORRUPT, ""), "driver", 1), "evidence"),
                    "signed overflow");
}

Test(triage, blames_nobody_on_a_divided_vote_or_without_a_check)
{
    record_kernel("zeroed", COUNTING, "", 1);
    json_t *report = assert_blame(
        triage("", CORRUPT, text("--witness %s", faulty(OTHER_VENDOR "," CORRUPT))), "unknown", 1);
    assert_contains(text_at(report, "conclusion"), "divided");
    const char *options =
        text("--good %s --bad %s --witness %s", faulty(""), faulty(CORRUPT), faulty(OTHER_VENDOR));
    report = assert_blame(triage_after(NO_DRIVERS WITHOUT_CLANG, options), "unknown", 1);
    assert_contains(text_at(report, "conclusion"), "could not be cleared");
}

/* Oclgrind cannot build this kernel to vote on it, but can check it with the recorded macros. */
Test(triage, counts_releases_of_one_driver_once)
{
    record_kernel("zeroed",
                  "#ifdef __OPENCL_VERSION__\n#if __OPENCL_VERSION__ < "
                  "200\n#error\n#endif\n#endif\n" COUNTING,
                  "", 1);
    json_t *report = assert_blame(triage("", CORRUPT, text("--witness %s", faulty(OTHER_RELEASE))),
                                  "unknown", 1);
    assert_contains(listed(report, "evidence"), "one vote");
    assert_contains(text_at(report, "conclusion"), "another family");
}

Test(triage, tells_rounding_from_nothing_and_from_a_driver_that_vouches_for_itself)
{
    record_kernel("zeroed",
                  "kernel void compute(global float *out) { int i = get_global_id(0); "
                  "out[i] = sqrt(i + 2.0f); }",
                  "", 1);
    assert_text(listed(assert_blame(triage("", OTHER_VENDOR, ""), "none", 0), "first"), "null");
    assert_blame(triage("", OTHER_VENDOR ",FAULTY_CORRUPT=compute:0:0:0:0", ""), "rounding", 0);
    assert_blame(triage_after(NO_DRIVERS WITHOUT_CLANG, text("--bad %s", faulty(""))), "unknown",
                 125);
    assert_blame(triage_after(NO_DRIVERS WITHOUT_CLANG, ""), "unknown", 125);
    assert_blame(triage_after(NO_DRIVERS WITHOUT_CLANG,
                              text("--good %s --bad %s", faulty(""), faulty(OTHER_RELEASE))),
                 "unknown", 125);
}

Test(triage, convicts_the_recording)
{
    const char *options = text("--good %s", faulty(OTHER_VENDOR));
    write_file("compute.cl", COUNTING);
    for (int is_deep = 0; is_deep < 2; is_deep++) {
        run_ok("cltape record %s -o " TRACE " -- " ON_FAULTY CORRUPT
               " kernel_file zeroed compute.cl '' 1",
               is_deep ? "--deep" : "");
        json_t *report = assert_blame(triage_after(NO_DRIVERS, options), "driver", 1);
        assert_text(text_at(report, "culprit"), "recording");
        assert_text(text_at(report, "first.kernel"), "compute");
        cr_assert_eq(json_is_null(json_object_get(report, "record_command")), is_deep);
        run_ok("rm -rf c && cp -r out/reproducer c && cd c && cc *.c -lOpenCL -lm");
        assert_status(run_exported(""), 0);
        assert_status(run_exported(CORRUPT), 1);
    }
    options = text("%s --witness %s --witness %s", options, faulty("FAULTY_PLATFORM_NAME=Second"),
                   faulty("FAULTY_PLATFORM_NAME=Third," CORRUPT));
    assert_contains(
        listed(assert_blame(triage_after(NO_DRIVERS, options), "unknown", 1), "evidence"),
        "agrees with the recording");
}

Test(triage, does_not_pass_a_recording_that_died_or_gave_up)
{
    const char *options = text("--good %s", faulty(OTHER_VENDOR));
    try_record(ON_FAULTY "FAULTY_CRASH=clCreateKernel pipeline brief");
    assert_contains(
        listed(assert_blame(triage_after(NO_DRIVERS, options), "unknown", 1), "evidence"),
        "SIGSEGV");
    write_file("compute.cl", COUNTING);
    try_record(ON_FAULTY "FAULTY_FAIL=clEnqueueReadBuffer:-5 kernel_file zeroed compute.cl '' 1");
    assert_contains(
        listed(assert_blame(triage_after(NO_DRIVERS WITHOUT_CLANG, options), "unknown", 1),
               "evidence"),
        "does not fail on");
    write_file("compute.cl", COMPUTE("out[i] = missing;"));
    try_record("kernel_file zeroed compute.cl '' 1");
    assert_contains(
        listed(assert_blame(triage_after(NO_DRIVERS, options), "program", 1), "evidence"),
        "missing");
}

Test(triage, convicts_for_a_crash_or_a_failed_build_but_not_for_a_lack_of_resources)
{
    const char *crash = "FAULTY_CRASH=clEnqueueNDRangeKernel",
               *refusal = "FAULTY_FAIL=clBuildProgram:-11";
    record_kernel("zeroed", COUNTING, "", 1);
    assert_contains(text_at(assert_blame(triage(crash, "", ""), "driver", 1), "culprit"), crash);
    assert_contains(text_at(assert_blame(triage(refusal, "", ""), "driver", 1), "culprit"),
                    refusal);
    assert_blame(triage("", "FAULTY_FAIL=clEnqueueNDRangeKernel:-5", ""), "unknown", 1);
    record_kernel("zeroed", COMPUTE("global float *p = out; p[i] = 1;"), "", 1);
    assert_contains(text_at(assert_blame(triage("", refusal, ""), "unknown", 1), "conclusion"),
                    "incompatible pointer");
}

Test(triage, keeps_text_as_text_and_loses_no_file)
{
    const char *bad = CORRUPT ",FAULTY_DEVICE_NAME=<b>x</b> | [a](b) @all\n# *y*";
    record_kernel("zeroed", "/* ``` <script> */" COUNTING, "", 1);
    assert_blame(triage_after(NO_DRIVERS, text("--good " POCL " --bad %s", faulty(bad))), "driver",
                 1);
    const char *readme = read_file("out/README.md");
    assert_contains(readme, "| \\<b\\>x\\</b\\> \\| \\[a\\](b) @&#8203;all # \\*y\\* |");
    assert_contains(readme, "````c\n/* ``` <script> */");
    assert_lacks(read_file("out/report.html"), "<script>");
    assert_cured(bad, "--fallback pocl.icd");

    const struct run *refused = run("cltape triage " TRACE " -o out");
    assert_status(refused, 2);
    assert_contains(refused->err, "not empty");
    assert_text(read_file("out/README.md"), readme);
    assert_status(run("cltape triage " TRACE " --bad nothing.icd -o new"), 2);
    cr_assert_not(file_exists("new"));
}
