/* Which differences are rounding, which are faults, and which are the program's own. */
#include "tests/harness/harness.h"

SUITE(comparison);

#define COMPUTE(type, body) \
    "kernel void compute(global " type " *out) { int i = get_global_id(0); " body " }"

/* Element 0 is 1, and element 128 is 1.5. */
#define RAMP(type) COMPUTE(type, "out[i] = 1 + i / 256.0f;")

static const struct run *flipped(const char *driver, int offset, int bit, const char *options)
{
    return replay_on_faulty_with(text("%s,FAULTY_CORRUPT=compute:1:0:%d:%d", driver, offset, bit),
                                 options);
}

static void assert_telltale(json_t *report, const char *name)
{
    assert_text(listed(report, "first.telltales"), text("[\"%s\"]", name));
}

Test(comparison, floats_on_another_driver_may_differ_by_a_few_ulp_but_not_by_one_percent)
{
    record_kernel("zeroed", RAMP("float"), "", 1);
    assert_number(
        number_at(assert_verdict(flipped(OTHER_RELEASE, 0, 2, ""), "match"), "tolerated_elements"),
        1);
    json_t *report = assert_verdict(flipped(OTHER_RELEASE, 2, 0, ""), "mismatch");
    assert_text(listed(report, "first.worst"), "{\"type\": \"float\", \"offset\": 0, \"expected\": "
                                               "1.0, \"actual\": 1.0078125, \"ulps\": 65536}");
    assert_number(number_at(report, "first.differing"), 1);
    assert_number(number_at(report, "first.elements"), 2048);
}

Test(comparison, the_same_driver_is_exact_unless_a_tolerance_is_given)
{
    record_kernel("zeroed", RAMP("float"), "", 1);
    assert_telltale(assert_verdict(flipped("", 0, 0, ""), "mismatch"), "rounding");
    assert_verdict(flipped("", 0, 0, "--tolerance 1ulp"), "match");
    assert_verdict(flipped("", 0, 1, "--tolerance 1ulp"), "mismatch");
    assert_verdict(flipped("", 2, 0, "--tolerance 1%"), "match");
    assert_verdict(flipped("", 2, 1, "--tolerance 0.01"), "mismatch");
    assert_verdict(flipped("", 2, 1, "--tolerance '1e-6, abs=0.02'"), "match");
    assert_verdict(flipped(OTHER_RELEASE, 0, 0, "--exact"), "mismatch");
}

Test(comparison, bad_tolerances_are_refused)
{
    static const char *const bad[] = {"''", "tight", "-1", "1.5ulp", "0,01", "nan", "1 --exact"};
    record("everyday three_calls");
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        const struct run *replay = run("cltape replay " TRACE " --tolerance=%s", bad[i]);
        assert_status(replay, 2);
        assert_contains(replay->err, "tolerance");
    }
}

Test(comparison, integers_are_exact_even_where_they_look_like_floats)
{
    record_kernel("zeroed", COMPUTE("uint", "out[i] = 0x3f800000 + (i << 15);"), "", 1);
    assert_telltale(assert_verdict(flipped(OTHER_RELEASE, 0, 0, ""), "mismatch"), "off_by_one");
    assert_verdict(flipped(OTHER_RELEASE, 0, 0, "--tolerance 1%"), "mismatch");
    assert_verdict(flipped(OTHER_RELEASE, 0, 0, "--tolerance int=1"), "match");
    assert_verdict(flipped(OTHER_RELEASE, 0, 1, "--tolerance int=1"), "mismatch");
}

Test(comparison, new_nans_and_infinities_are_never_rounding)
{
    record_kernel("zeroed", RAMP("float"), "", 1);
    json_t *report =
        assert_verdict(flipped(OTHER_RELEASE, 128 * 4 + 3, 6, "--tolerance rel=1e30"), "mismatch");
    assert_contains(listed(report, "first.telltales"), "new_nans");
    assert_text(text_at(report, "first.worst.actual"), "nan");
    report = assert_verdict(flipped(OTHER_RELEASE, 3, 6, ""), "mismatch");
    assert_contains(listed(report, "first.telltales"), "new_infinities");
}

Test(comparison, any_nan_equals_any_other_and_infinities_keep_their_sign)
{
    record_kernel("zeroed", COMPUTE("float", "out[i] = i ? INFINITY : NAN;"), "", 1);
    assert_verdict(flipped(OTHER_RELEASE, 3, 7, ""), "match");
    assert_verdict(flipped(OTHER_RELEASE, 3, 6, ""), "mismatch");
    assert_telltale(assert_verdict(flipped(OTHER_RELEASE, 7, 7, ""), "mismatch"), "wrong_sign");
}

Test(comparison, halves_and_doubles_have_limits_of_their_own)
{
    record_kernel("zeroed", COMPUTE("half", "vstore_half(1 + i / 256.0f, i, out);"), "", 1);
    assert_verdict(flipped(OTHER_RELEASE, 0, 0, ""), "match");
    assert_text(
        text_at(assert_verdict(flipped(OTHER_RELEASE, 0, 1, ""), "mismatch"), "first.worst.type"),
        "half");
    record_kernel("zeroed", RAMP("double"), "", 1);
    assert_verdict(flipped(OTHER_RELEASE, 0, 1, ""), "match");
    assert_verdict(flipped(OTHER_RELEASE, 1, 0, ""), "mismatch");
}

/* With options, PoCL describes no parameter. */
Test(comparison, each_member_of_a_structure_has_its_type_also_in_a_shifted_copy)
{
    record_kernel(
        "shifted",
        "typedef REAL real;\ntypedef struct { uint id; real weight; char flag; } item;\n" COMPUTE(
            "item", "out[i].id = 0x3f800000; out[i].weight = 1 + i * 0.1f; out[i].flag = 1;"),
        "-DREAL=float", 1);
    assert_verdict(flipped(OTHER_RELEASE, 12, 0, ""), "mismatch");
    assert_verdict(flipped(OTHER_RELEASE, 16, 0, ""), "match");
    assert_verdict(flipped(OTHER_RELEASE, 20, 1, ""), "mismatch");
    assert_verdict(flipped(OTHER_RELEASE, 21, 0, ""), "match");
}

Test(comparison, padding_counts_as_uninitialised_on_the_same_driver)
{
    record_kernel("zeroed", COMPUTE("float3", "out[i] = i;"), "", 1);
    assert_number(number_at(assert_verdict(flipped("", 12, 0, ""), "match"), "uninitialised_bytes"),
                  1);
    assert_verdict(flipped("", 12, 0, "--exact"), "mismatch");
    assert_verdict(flipped("", 16, 0, ""), "mismatch");
}

Test(comparison, bytes_have_the_type_that_is_stored_behind_a_cast)
{
    record_kernel("zeroed", COMPUTE("uchar", "((global float *)out)[i] = 1 + i / 256.0f;"), "", 1);
    assert_verdict(flipped(OTHER_RELEASE, 0, 0, ""), "match");
    assert_text(
        text_at(assert_verdict(flipped(OTHER_RELEASE, 2, 6, ""), "mismatch"), "first.worst.type"),
        "float");
}

#define PREPARE(type, body) \
    "kernel void prepare(global " type " *out) { int i = get_global_id(0); " body " }"

Test(comparison, integers_do_not_pass_for_floats_that_another_kernel_writes_beside_them)
{
    record_kernel("prepared",
                  PREPARE("int", "out[i] = i - 100;") COMPUTE("float", "out[256 + i] = i * 0.1f;"),
                  "", 1);
    assert_verdict(flipped(OTHER_RELEASE, 0, 5, ""), "mismatch");
    assert_verdict(flipped(OTHER_RELEASE, 404, 0, ""), "mismatch");
    assert_verdict(flipped(OTHER_RELEASE, 404, 0, "--untyped-as float"), "match");
    assert_verdict(flipped(OTHER_RELEASE, 1028, 0, ""), "match");
    assert_verdict(flipped(OTHER_RELEASE, 1030, 6, ""), "mismatch");
}

Test(comparison, floats_are_not_blamed_as_the_integers_that_another_kernel_writes_beside_them)
{
    record_kernel("prepared",
                  PREPARE("float", "out[i] = exp(1 + i * 0.1f);")
                      COMPUTE("uint", "out[256 + i] = i;"),
                  "", 1);
    assert_verdict(flipped(OTHER_RELEASE, 0, 0, ""), "match");
    assert_verdict(flipped(OTHER_RELEASE, 2, 6, ""), "mismatch");
    assert_verdict(flipped(OTHER_RELEASE, 1028, 0, ""), "mismatch");
}

#define PAINT                                                                   \
    "kernel void compute(write_only image2d_t out) { int i = get_global_id(0);" \
    "write_imagef(out, (int2)(i % 16, i / 16), (float4)(1, 0.25f, 0, 1)); }"

Test(comparison, one_normalised_channel_may_differ_by_one_step)
{
    record_kernel("picture", PAINT, "-DUNDESCRIBED", 1);
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(flipped(OTHER_RELEASE, 1, 0, ""), "match");
    assert_verdict(flipped(OTHER_RELEASE, 1, 1, ""), "mismatch");
    assert_verdict(flipped("", 1, 0, ""), "mismatch");
}

Test(comparison, a_skipped_kernel_leaves_zeroes)
{
    record_kernel("zeroed", RAMP("float"), "", 1);
    json_t *report =
        assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_SKIP=compute"), "mismatch");
    assert_telltale(report, "all_zero");
    assert_number(number_at(report, "first.differing"), 256);
    assert_contains(run("cltape replay " TRACE " --on \"$FAULTY\",FAULTY_SKIP=compute")->out,
                    " (100%, ");
}

/* glibc then fills what malloc gives, so that fresh memory differs for sure. */
#define GARBAGE "MALLOC_PERTURB_=85"

Test(comparison, uninitialised_bytes_are_counted_and_named_and_hide_no_fault)
{
    record_kernel("fresh", COMPUTE("uint", "out[2 * i] = i;"), "", 1);
    fixture_fill_fresh_memory(0xaa);
    json_t *report = assert_verdict(replay_on_faulty(GARBAGE), "match");
    assert_text(text_at(report, "uninitialised.0.object"), "mem#1");
    assert_number(number_at(report, "uninitialised.0.bytes"), 8192 - 1024);

    report = assert_verdict(flipped(GARBAGE, 803, 0, ""), "mismatch");
    assert_number(number_at(report, "first.offset"), 803);
    assert_number(number_at(report, "first.differing"), 1);
}

static const struct run *flaky(const char *schedule, const char *variables, const char *options)
{
    write_file("schedule", schedule);
    return flipped(text(SCHEDULED ",%s", variables), 0, 0, options);
}

Test(comparison, results_that_vary_are_unstable)
{
    record_kernel("zeroed", RAMP("float"), "", 1);
    assert_verdict(flaky("10", "", ""), "unstable");
    assert_verdict(flaky("1", "", "--repeat 3"), "mismatch");
    assert_number(number_at(assert_verdict(flaky("0", "", "--repeat 3"), "match"), "matching_runs"),
                  3);

    json_t *report = assert_verdict(flaky("00101", "", "--repeat 5"), "unstable");
    assert_number(number_at(report, "runs"), 5);
    assert_number(number_at(report, "matching_runs"), 3);
    assert_text(text_at(report, "first.kernel"), "compute");
    assert_verdict(flaky("01", OTHER_RELEASE, "--repeat 2"), "unstable");
}

Test(comparison, a_fault_that_comes_and_goes_is_not_taken_for_uninitialised_memory)
{
    static const char *const schedules[] = {"10",     "110",    "100",    "101",
                                            "1001",   "100000", "110000", "101000",
                                            "100100", "111000", "110111"};
    record_kernel("fresh", COMPUTE("uint", "out[2 * i] = i;"), "", 1);
    for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++)
        assert_verdict(flaky(schedules[i], GARBAGE, ""), "unstable");
}

SUITE(experiments);

Test(experiments, build_options_are_added_and_listed)
{
    record_kernel("zeroed",
                  "#ifndef STEP\n#define STEP 1\n#endif\n" COMPUTE("int", "out[i] = i * STEP;"), "",
                  1);
    assert_contains(
        listed(assert_verdict(replay_with("--build-options=-DSTEP=1"), "match"), "adaptations"),
        "-DSTEP=1");
    assert_number(number_at(assert_verdict(replay_with("--build-options -DSTEP=2"), "mismatch"),
                            "first.differing"),
                  255);
}

Test(experiments, a_program_is_replaced_by_number_by_kernel_or_by_its_own_kernels)
{
    record_kernel("zeroed", RAMP("float"), "", 1);
    write_file("same.cl", "\xef\xbb\xbf// saved on Windows\r\n" RAMP("float") "\r\n");
    write_file("other.cl", COMPUTE("float", "out[i] = 2;"));
    assert_contains(
        listed(assert_verdict(replay_with("--replace-program 1=same.cl"), "match"), "adaptations"),
        "same.cl");
    assert_verdict(replay_with("--replace-program compute=other.cl"), "mismatch");
    assert_verdict(replay_with("--replace-program other.cl"), "mismatch");
    assert_status(replay_with("--replace-program 2=other.cl"), 2);
    assert_status(replay_with("--replace-program 1=missing.cl"), 2);
}

Test(experiments, they_reach_a_binary_that_the_trace_saw_made)
{
    record("program_kinds binary_round_trip");
    write_file("twice.cl", "kernel void increment(global uchar *b) { b[get_global_id(0)] += 2; }");
    assert_verdict(replay_with("--replace-program increment=twice.cl"), "mismatch");
    assert_verdict(replay_with("--build-options '-Dincrement=renamed'"), "mismatch");
}

Test(experiments, outputs_are_dumped_past_a_mismatch)
{
    record("everyday two_kernels");
    assert_verdict(replay_on_faulty_with("FAULTY_CORRUPT=square:::20", "--dump-outputs 'out put'"),
                   "mismatch");
    assert_matches(
        run_ok("ls 'out put' | xargs")->out,
        "^0001-call\\d+-mem-1.bin 0001-call\\d+-mem-1.recorded.bin 0002-call\\d+-mem-2.bin$");
    assert_matches(run_ok("od -An -tu4 -j20 -N4 out*/0001*1.bin")->out, "\\b153$");
    assert_matches(run_ok("od -An -tu4 -j20 -N4 out*/0001*.recorded.bin")->out, "\\b25$");
    assert_status(replay_with("--dump-outputs " TRACE), 2);
}

Test(experiments, an_image_is_dumped_as_a_picture)
{
    record_kernel("picture", PAINT, "-DUNDESCRIBED", 1);
    assert_verdict(replay_with("--dump-outputs out"), "match");
    assert_text(run_ok("ffmpeg -v error -i out/*.png -f rawvideo -pix_fmt rgba - | od -An -tu1 -w4 "
                       "-v | uniq -c | xargs")
                    ->out,
                "256 255 64 0 255\n");
}
