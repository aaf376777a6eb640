/* Verdicts that rest on a kernel's facts and on measured rounding and order. Another release stands
 * for another device, and a build option for what it does differently, rightly or not. */
#include "tests/harness/harness.h"

SUITE(evidence);

#define KERNEL(name, type, body) \
    "kernel void " name "(global " type " *out) { int i = get_global_id(0); " body " }\n"
#define COMPUTE(type, body) KERNEL("compute", type, body)
#define PREPARE(type, body) KERNEL("prepare", type, body)

#define DEFAULT_HOW "#ifndef HOW\n#define HOW(x) (x)\n#endif\n"

/* HOW(x) is x when the program is recorded. */
static void record_how(const char *scenario, const char *source, int local_size)
{
    record_kernel(scenario, text(DEFAULT_HOW "%s", source), "", local_size);
}

static json_t *replay_how(const char *how, const char *options, const char *verdict)
{
    return assert_verdict(
        replay_on_faulty_with(OTHER_RELEASE,
                              text("--build-options '-DHOW(x)=%s' %s", how, options)),
        verdict);
}

#define ONE_ULP_UP "as_float(as_uint(x)+1)"
#define AS_HALF "as_float(as_uint(x)&~0x1fff)"

Test(evidence, a_copy_is_exact_and_so_are_bits_that_pass_as_a_float)
{
    record_how("zeroed", COMPUTE("float2", "out[i] = (float2)(as_float(HOW(i)), out[300].x);"), 1);
    replay_how("(x+1)", "", "mismatch");
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_CORRUPT=compute:1:0:4:0"), "mismatch");
}

/* PoCL's header gives its built-in functions these names. The fault reaches varied kernels too. */
Test(evidence, a_wrong_built_in_function_is_not_taken_for_noise)
{
    record_how("zeroed", COMPUTE("float", "out[i] = mix(0.1f * i, 0.3f, 0.7f);"), 1);
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",POCL_EXTRA_BUILD_FLAGS=-D_cl_mix=_cl_fma"),
                   "mismatch");
}

Test(evidence, a_float_that_is_stored_as_a_half_may_only_be_tipped)
{
    record_how("zeroed", COMPUTE("half", "vstore_half(HOW((i + 1) * 0.7f), i, out);"), 1);
    replay_how(ONE_ULP_UP, "", "match");
    replay_how("(x*1.001f)", "", "mismatch");
}

Test(evidence, integers_that_floats_only_choose_stay_integers)
{
    record_how("prepared",
               PREPARE("float", "out[i] = sqrt(i + 0.5f);")
                   COMPUTE("int", "out[i] = as_float(out[i]) > 9 ? HOW(1) : 3;"),
               1);
    replay_how("(x+1)", "", "mismatch");
}

Test(evidence, cancellation_carries_rounding_into_a_later_kernel_but_hides_no_fault)
{
    record_how("prepared",
               PREPARE("float", "out[i] = HOW(sqrt(1e6f + i + 0.5f));")
                   COMPUTE("float", "out[i] -= 999;"),
               1);
    json_t *report = replay_how(ONE_ULP_UP, "", "match");
    assert_text(text_at(report, "worst_tolerated.why"), "rounding");
    assert_text(text_at(report, "worst_tolerated.kernel"), "compute");
    assert_number(number_at(report, "worst_tolerated.ulps"), 512);
    report = replay_how(AS_HALF, "", "mismatch");
    assert_text(listed(report, "first.telltales"), "[]");
    replay_how(ONE_ULP_UP, "--tolerance 4ulp", "mismatch");
}

static const struct run *diff_how(const char *how)
{
    return run("cltape diff " TRACE " --json --good pocl.icd --bad \"$FAULTY\"," OTHER_RELEASE
               ",'POCL_EXTRA_BUILD_FLAGS=-DHOW(x)=%s'",
               how);
}

Test(evidence, diff_measures_rounding_within_one_launch)
{
    record_how("zeroed", COMPUTE("float", "out[i] = HOW(sqrt(1e6f + i + 0.5f)) - 999;"), 1);
    assert_verdict(diff_how(ONE_ULP_UP), "match");
    assert_verdict(diff_how(AS_HALF), "mismatch");
}

Test(evidence, only_a_native_function_gets_a_wide_limit)
{
    record_how("zeroed",
               COMPUTE("float2",
                       "float x = 1 + i * 0.01f; out[i] = (float2)(HOW(native_exp(x)), exp(x));"),
               1);
    assert_text(text_at(replay_how("(x*1.0002f)", "", "match"), "worst_tolerated.why"),
                "precision");
    assert_contains(text_at(replay_how("(x*1.0015f)", "", "unsupported"), "reason"), "estimate");
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_CORRUPT=compute:1:0:5:3"), "mismatch");
}

Test(evidence, bytes_may_tip_where_they_lie_on_the_edge_and_nowhere_else)
{
    record_how("zeroed", COMPUTE("uchar", "out[i] = convert_uchar_rtz(HOW((i + 20) * 0.1f));"), 1);
    assert_text(text_at(replay_how("as_float(as_uint(x)-2)", "", "match"), "worst_tolerated.why"),
                "rounding");
    replay_how("(x-0.15f)", "", "mismatch");
}

#define REVERSED "(255-x)"

Test(evidence, items_behind_an_atomic_counter_may_come_in_any_order)
{
    record_how("zeroed",
               COMPUTE("int", "i = HOW(i); if (i % 3) return; int at = 1 + 2 * atomic_inc(out);"
                              "out[at] = i; out[at + 1] = i * i;"),
               1);
    assert_text(text_at(replay_how(REVERSED, "", "match"), "worst_tolerated.why"), "reordered");
    replay_how("(258-x)", "", "mismatch");
    replay_how(REVERSED, "--exact", "mismatch");
}

Test(evidence, a_wrong_list_in_new_memory_is_a_mismatch_in_any_order)
{
    record_how("fresh",
               COMPUTE("int", "if (!i) *out = 0; barrier(CLK_GLOBAL_MEM_FENCE);"
                              "if (i % 3) out[1 + atomic_inc(out)] = HOW(i);"),
               256);
    replay_how("(x+300)", "", "mismatch");
}

/* A rough root would add items, where the recording has only what was in the memory before. */
Test(evidence, that_noise_could_lengthen_a_list_casts_no_doubt_past_its_end)
{
    write_file("compute.cl", COMPUTE("int", "if (!i) *out = 0; barrier(CLK_GLOBAL_MEM_FENCE);"
                                            "if (i % 3 == 0 || native_sqrt(2.0f + i % 3) > 2.0004f)"
                                            "    out[1 + atomic_inc(out)] = HOW(i) << 22;"));
    record("env MALLOC_PERTURB_=254 kernel_file fresh compute.cl '-DHOW(x)=(x)' 256");
    replay_how(REVERSED, "", "match");
}

Test(evidence, a_list_that_overflows_is_not_judged)
{
    record_how("zeroed",
               COMPUTE("int", "int at = atomic_inc(out); if (at < 9) out[1 + at] = HOW(i);"), 256);
    assert_contains(text_at(replay_how(REVERSED, "", "unsupported"), "reason"),
                    "order in which work-items run");
}

Test(evidence, a_sum_by_atomics_may_differ_by_its_noise)
{
    record_how("zeroed",
               COMPUTE("uint", "uint old; do old = *out; while (atomic_cmpxchg(out, old, "
                               "as_uint(as_float(old) + HOW(1.0f / (1 + i)))) != old);"),
               256);
    replay_how("(x*1.000001f)", "", "match");
    replay_how("(x*1.001f)", "", "mismatch");
}

/* The second kernel computes with the first one's result, after the program has read that. */
Test(evidence, past_a_result_that_depends_on_grouping_the_rest_is_judged)
{
    record_how("read_between",
               PREPARE("int", "out[i] = HOW(get_local_size(0));") COMPUTE("int", "out[i] += i;"),
               0);
    json_t *report = replay_how("(x/2)", "", "unsupported");
    assert_contains(text_at(report, "reason"), "depends on the size of work-groups");
    assert_number(number_at(report, "outputs_checked"), 2);
    report = assert_verdict(replay_on_faulty_with(OTHER_RELEASE ",FAULTY_CORRUPT=compute",
                                                  "--build-options '-DHOW(x)=(x/2)'"),
                            "mismatch");
    assert_number(number_at(report, "first.differing"), 1);
    assert_contains(listed(report, "unjudged"), "work-groups");
    replay_how("(x/2)", "--ignore-kernel prepare", "match");

    record("kernel_file read_between compute.cl '' 64");
    replay_how("(x/2)", "", "mismatch");
}

Test(evidence, a_result_that_is_the_same_in_any_grouping_is_judged)
{
    record_how(
        "zeroed",
        COMPUTE("int", "out[get_group_id(0) * get_local_size(0) + get_local_id(0)] = HOW(i);"), 0);
    replay_how("(x+1)", "", "mismatch");
}

Test(evidence, a_variable_that_a_kernel_never_sets_is_left_out_or_named)
{
    record_how("zeroed",
               COMPUTE("float4", "float4 v; v.xy = sqrt(i + 0.5f); if (i) v.z = 1;"
                                 "v.w = v.z * 2; out[i] = HOW(v);"),
               1);
    json_t *report = replay_how("(i?x:(float4)(x.lo,5,9))", "", "unsupported");
    assert_contains(text_at(report, "reason"), "never sets: compute");
    replay_how("(i?x:(float4)(5,x.s123))", "", "mismatch");
    record_how("prepared",
               PREPARE("float2", "float2 v; v.x = sqrt(i + 0.5f); if (i) v.y = 1; out[i] = HOW(v);")
                   COMPUTE("float2", "float x; x = out[i].x; out[i].x = x * 2;"),
               1);
    report = replay_how("(i?x:(float2)(x.s0,5))", "", "match");
    assert_contains(listed(report, "notes"), "that kernel prepare never sets");
    assert_number(number_at(report, "uninitialised_bytes"), 4);
}

/* The faulty driver, with these variables, records the kernel. */
static void record_how_on(const char *variables, const char *scenario, const char *source)
{
    write_file("compute.cl", text(DEFAULT_HOW "%s", source));
    run_ok("OCL_ICD_VENDORS=\"$FAULTY\" %s cltape record -o " TRACE
           " -- kernel_file %s compute.cl '' 1",
           variables, scenario);
}

#define ROOT COMPUTE("float", "out[i] = HOW(native_rsqrt(1.5f + i));")

Test(evidence, a_recorded_root_is_taken_for_rough_only_if_its_device_is_known_for_that)
{
    record_how("zeroed", ROOT, 1);
    assert_contains(text_at(replay_how("(x*1.0002f)", "", "unsupported"), "reason"), "estimate");
    replay_how("(x*1.01f)", "", "mismatch");
    record_how_on("FAULTY_PLATFORM_NAME='Intel(R) OpenCL'", "zeroed", ROOT);
    replay_how("(x*1.0002f)", "", "match");
    record_how_on("FAULTY_PLATFORM_NAME='Intel(R) OpenCL'", "zeroed",
                  COMPUTE("float", "out[i] = HOW(native_sqrt(1.5f + i));"));
    replay_how("(x*1.0002f)", "", "unsupported");
}

Test(evidence, relaxed_math_may_only_estimate_exp_on_a_device_that_is_known_to)
{
    record_kernel("zeroed", DEFAULT_HOW COMPUTE("float", "out[i] = HOW(exp(i / 99.0f + 1));"),
                  "-cl-fast-relaxed-math", 1);
    const char *intel = "FAULTY_PLATFORM_NAME=Intel";
    assert_verdict(replay_on_faulty_with(intel, "--build-options '-DHOW(x)=(x*1.0002f)'"), "match");
    assert_verdict(replay_on_faulty_with(intel, "--build-options '-DHOW(x)=(x*1.01f)'"),
                   "mismatch");
    replay_how("(x*1.0002f)", "", "unsupported");
}

/* Unlike a build option, the layer also changes the roots of varied kernels. */
static const struct run *replay_with_rough_root(const char *factor, const char *how)
{
    return replay_on_faulty_with(
        text(OTHER_RELEASE
             ",OPENCL_LAYERS=%s/libcltape_miscompile.so,MISCOMPILE_FIND=native_rsqrt(,"
             "MISCOMPILE_REPLACE=%s*native_rsqrt(",
             (char *)fixture_own(g_path_get_dirname(g_getenv("FAULTY")), g_free), factor),
        text("--build-options '-DHOW(x)=%s'", how));
}

Test(evidence, a_rough_root_of_the_target_hides_no_smaller_fault)
{
    record_how("zeroed", ROOT, 1);
    assert_verdict(replay_with_rough_root("1.0004f", "x"), "match");
    assert_verdict(replay_with_rough_root("1.0004f", "(x*1.0001f)"), "unsupported");
    assert_verdict(replay_with_rough_root("1.01f", "x"), "mismatch");
}

#define RAMP_PICTURE                                                            \
    "kernel void compute(write_only image2d_t out) { int i = get_global_id(0);" \
    "float4 x = ((float4)(0, 1, 2, 3) + 4 * i) * 0.000931f;"                    \
    "write_imagef(out, (int2)(i % 16, i / 16), HOW(x)); }"
#define TRUNCATING_GPU \
    "FAULTY_DEVICE_TYPE=gpu POCL_EXTRA_BUILD_FLAGS='-DHOW(x)=floor(x*4096)/4096' "

/* The second fault is a twentieth of a step, and the third is half of one. */
Test(evidence, the_known_rounding_of_a_gpus_pixels_hides_no_smaller_fault)
{
    record_how_on(TRUNCATING_GPU "FAULTY_PLATFORM_NAME='NVIDIA CUDA'", "picture", RAMP_PICTURE);
    cr_assert_gt(number_at(replay_how("x", "", "match"), "tolerated_elements"), 10);
    assert_contains(text_at(replay_how("(x+0.0002f)", "", "unsupported"), "reason"),
                    "rounds the pixels");
    replay_how("(x+0.002f)", "", "mismatch");
    record_how_on(TRUNCATING_GPU "FAULTY_PLATFORM_NAME=Acme", "picture", RAMP_PICTURE);
    replay_how("(x+0.0002f)", "", "match");
}

/* A measurement's runs leave that program out. */
Test(evidence, a_program_that_is_never_launched_is_still_built_for_the_verdict)
{
    record_how("then_idle",
               COMPUTE("float", "out[i] = HOW(sqrt(1e6f + i + 0.5f)) - 999;") PREPARE("int", ""),
               1);
    json_t *report = replay_how(ONE_ULP_UP, "", "match");
    assert_text(text_at(report, "worst_tolerated.why"), "rounding");
    report = assert_verdict(replay_on_faulty_with(OTHER_RELEASE ",FAULTY_FAIL=clBuildProgram:-11:2",
                                                  "--build-options '-DHOW(x)=" ONE_ULP_UP "'"),
                            "mismatch");
    assert_text(text_at(report, "first.function"), "clBuildProgram");
    cr_assert_gt(number_at(report, "tolerated_elements"), 0);
}

/* Noise takes 2 to a number that has the bit set, so the same flip then moves it the other way. */
Test(evidence, a_flipped_bit_does_not_widen_its_own_limit)
{
    record_how("zeroed", COMPUTE("float", "out[i] = exp2(out[300] + 1);"), 1);
    assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_CORRUPT=compute:1:0:2:0"),
                   "unsupported");
}

Test(evidence, a_nan_under_finite_math_is_not_judged)
{
    const char *source = DEFAULT_HOW COMPUTE("float", "out[i] = HOW(sqrt(out[300] + i - 8));");
    record_kernel("zeroed", source, "-cl-finite-math-only", 1);
    assert_contains(text_at(replay_how("(i<8?0:x)", "", "unsupported"), "reason"), "finite-math");
    replay_how("(i<10?0:x)", "", "mismatch");
}

Test(evidence, a_device_without_subnormals_is_not_blamed_for_them)
{
    record_how("zeroed", COMPUTE("float", "out[i] = log(exp(-0.4f * i));"), 1);
    assert_contains(text_at(assert_verdict(replay_with("--on " RUSTICL), "unsupported"), "reason"),
                    "subnormal");
}

Test(evidence, a_fault_that_comes_and_goes_never_passes_for_rounding)
{
    static const char *const schedules[] = {"1000000000000000000000000", "10", "110", "1110",
                                            "1111101111111111111111111"};
    record_how("zeroed", COMPUTE("float", "out[i] = HOW(sqrt(1e6f + i + 0.5f)) - 999;"), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++) {
        write_file("schedule", schedules[i]);
        assert_status(
            replay_on_faulty(OTHER_RELEASE "," SCHEDULED ",FAULTY_CORRUPT=compute:1:0:2:0"), 1);
    }
}
