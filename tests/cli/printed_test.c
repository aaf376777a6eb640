/* What kernels print with printf counts as a result. */
#include "tests/harness/harness.h"

SUITE(printed);

#define PRINTING(statement) \
    "kernel void compute(global int *out) { int i = get_global_id(0); " statement " }"

static void record_and_bless(const char *source, const char *options)
{
    record_kernel("zeroed", source, options, 1);
    run_ok("cltape bless " TRACE " --on pocl.icd -o blessed.cltape && mv blessed.cltape " TRACE);
}

static const struct run *replay_built_with(const char *driver, const char *options)
{
    return replay_on_faulty_with(driver, text("--build-options '%s'", options));
}

Test(printed, lines_may_come_in_any_order_but_must_be_the_blessed_ones)
{
    record_and_bless(PRINTING("printf(\"item %d has %d\\n\", ITEM, VALUE);"), "-DITEM=i -DVALUE=i");
    assert_verdict(replay_built_with("", "-DITEM=255-i -DVALUE=255-i"), "match");
    assert_verdict(replay_built_with("", "-DVALUE=255-i"), "mismatch");
    json_t *report = assert_verdict(replay_built_with("", "-DVALUE=i+(i==7)"), "mismatch");
    assert_text(text_at(report, "first.expected"), "item 7 has 7");
    assert_text(text_at(report, "first.actual"), "item 7 has 8");
    assert_text(text_at(report, "first.kernel"), "compute");
    assert_verdict(replay_on_faulty("FAULTY_SKIP=compute"), "mismatch");
}

/* The first number is a copy, the second is rounded, and the third keeps the error of 1100. */
Test(printed, real_numbers_may_differ_as_far_as_rounding_moves_them)
{
    record_and_bless(PRINTING("float x = 1000.1f * (1.1f + i * 1e-6f); "
                              "printf(\"%d: %f %f %f\\n\", i, COPY, x * A, x * B - 1100);"),
                     "-DCOPY=100.0f -DA=1.0f -DB=1.0f");
    const char *rounded = "-DA=1.0000001f -DB=1.0000001f";
    assert_verdict(replay_built_with(OTHER_RELEASE, rounded), "match");
    assert_verdict(replay_built_with("", rounded), "mismatch");
    assert_verdict(replay_built_with(OTHER_RELEASE, "-DA=1.0001f"), "mismatch");
    assert_verdict(replay_built_with(OTHER_RELEASE, "-DCOPY=100.00001f"), "mismatch");
}

Test(printed, a_real_number_that_cannot_be_measured_is_not_judged)
{
    record_kernel("zeroed", PRINTING("if (!i) printf(\"%f\\n\", A / (i + 3));"), "-DA=1.0f", 1);
    const struct run *replay =
        run(WITHOUT_CLANG "cltape replay " TRACE " --json --on \"$FAULTY," OTHER_RELEASE
                          "\" --witness libpocl.so.2 --build-options=-DA=2.0f");
    assert_contains(text_at(assert_verdict(replay, "unsupported"), "reason"), "install clang");
}

Test(printed, parts_of_lines_may_mix)
{
    record_and_bless(PRINTING("printf(\"%d \", VALUE);"), "-DVALUE=i");
    assert_verdict(replay_built_with("", "-DVALUE=255-i"), "match");
    assert_verdict(replay_built_with("", "-DVALUE=i+1"), "mismatch");
}

Test(printed, hexadecimal_numbers_are_neither_addresses_nor_real_numbers)
{
    record_and_bless(PRINTING("int p = 4096; if (!i) printf(\"0x%x %x\\n\", A%p, B);"),
                     "-DA=1 -DB=0x3e8");
    assert_verdict(replay_built_with(OTHER_RELEASE, "-DA=2"), "mismatch");
    assert_verdict(replay_built_with(OTHER_RELEASE, "-DB=0x4e8"), "mismatch");
}

Test(printed, addresses_may_differ_but_excuse_no_other_number)
{
    record_and_bless(PRINTING("if (!i) printf(\"%p %d\\n\", out, A);"), "-DA=1");
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_built_with("", "-DA=2"), "mismatch");
}

Test(printed, a_line_that_the_good_device_did_not_print_is_wrong)
{
    record_and_bless(PRINTING("if (i == BAD) printf(\"check failed\\n\");"), "-DBAD=-1");
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_built_with("", "-DBAD=3"), "mismatch");
}

Test(printed, without_a_blessing_the_recorded_build_gives_the_text)
{
    record_kernel("zeroed", PRINTING("printf(\"%d\\n\", VALUE);"), "-DVALUE=i", 1);
    assert_verdict(replay_built_with(OTHER_RELEASE, "-DVALUE=255-i"), "match");
    assert_verdict(replay_built_with(OTHER_RELEASE, "-DVALUE=i+1"), "mismatch");
}

/* Only the named drivers can be found, and the linker that PoCL needs. */
static const struct run *replay_among(const char *witnesses, const char *target,
                                      const char *options)
{
    return run("mkdir -p vendors && ln -sf /usr/bin/ld vendors && rm -f vendors/*.icd && "
               "for name in %s; do ln -s /etc/OpenCL/vendors/$name.icd vendors; done; "
               "env -u OCL_ICD_VENDORS OPENCL_VENDOR_PATH=vendors PATH=$PWD/vendors "
               "\"$PREFIX/bin/cltape\" replay " TRACE " --json --on \"$FAULTY,%s\" %s",
               witnesses, target, options);
}

Test(printed, another_family_puts_the_text_in_doubt_and_two_make_it_a_mismatch)
{
    write_file("compute.cl", PRINTING("if (!i) printf(\"%d\\n\", VALUE);"));
    record(ON_FAULTY "FAULTY_DRIVER_VERSION=0.1 kernel_file zeroed compute.cl -DVALUE=1 1");
    const char *wrong = "--build-options=-DVALUE=2";
    assert_verdict(replay_among("pocl", OTHER_VENDOR, ""), "match");
    assert_verdict(replay_among("pocl", OTHER_VENDOR, wrong), "unsupported");
    assert_verdict(replay_among("pocl rusticl", OTHER_VENDOR, wrong), "mismatch");
    assert_verdict(replay_among("pocl", OTHER_VENDOR, text("%s --witness libpocl.so.2", wrong)),
                   "mismatch");
    assert_contains(
        listed(assert_verdict(replay_among("", OTHER_RELEASE, wrong), "match"), "notes"),
        "printf text was not compared");
}
