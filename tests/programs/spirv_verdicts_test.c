/* Verdicts on programs that exist only as SPIR-V, which need their varied modules. */
#include "tests/harness/harness.h"
#include "tests/programs/drivers.h"

SUITE(spirv_verdicts);

#define SUBTRACT "kernel void compute(global float *out) { out[i] -= 999; }"
#define DO_NOTHING "kernel void compute(global float *out) {}"

#define ALWAYS_VECTORISED "CL_CONFIG_CPU_VECTORIZER_MODE=4"

/* In the source, `i` is the work-item. */
static void write_module(const char *name, const char *source)
{
    write_file("module.cl", text("#define i ((int)get_global_id(0))\n%s", source));
    run_ok(
        "clang -cl-std=CL1.2 -target spir64 -O1 -emit-llvm -c module.cl && "
        "llvm-spirv-$(clang -dumpversion | cut -d . -f 1) --spirv-max-version=1.1 module.bc -o %s",
        name);
}

/* Flips a bit of the second float that a kernel has written, on another release of the driver. */
static json_t *replay_flipped(const char *kernel, int bit, const char *verdict)
{
    return assert_verdict(replay_on_faulty(OTHER_RELEASE ",FAULTY_CORRUPT=%s:1:0:%d:%d", kernel,
                                           4 + bit / 8, bit % 8),
                          verdict);
}

static json_t *match_on_intel(void)
{
    use_intel();
    return assert_verdict(replay_with("--on \"$CLTAPE_DRIVERS_DIR\"/intel," ALWAYS_VECTORISED),
                          "match");
}

Test(spirv_verdicts, cancellation_carries_rounding_but_hides_no_fault)
{
    use_pocl_7_1();
    write_module("a.spv", "float __attribute__((overloadable)) __spirv_SpecConstant(int, float);"
                          "kernel void prepare(global float *out) {"
                          "    float x = 1e-3f * i, scale = __spirv_SpecConstant(0, 0.0f);"
                          "    out[i] = scale * tgamma(1 + x) * sinh(0.8814f + x); }" SUBTRACT);
    record("module_files built a.spv");
    assert_number(number_at(replay_flipped("prepare", 0, "match"), "worst_tolerated.ulps"), 1024);
    replay_flipped("prepare", 12, "mismatch");
    replay_flipped("compute", 22, "mismatch");
    cr_assert_gt(number_at(match_on_intel(), "worst_tolerated.ulps"), 4);
}

Test(spirv_verdicts, the_parts_of_a_link_are_varied_together)
{
    use_pocl_7_1();
    write_module("a.spv",
                 "float root(float x);"
                 "kernel void prepare(global float *out) { out[i] = root(i + 0.5f); }" SUBTRACT);
    write_module("b.spv", "float root(float x) { return sqrt(1e6f + x); }");
    record("module_files linked a.spv b.spv");
    replay_flipped("prepare", 0, "match");
    replay_flipped("prepare", 10, "mismatch");
}

/* Intel's runtime makes the first call for several work-items before it makes the second. */
Test(spirv_verdicts, items_behind_a_counter_may_come_in_any_order)
{
    use_pocl_7_1();
    write_module("a.spv", "kernel void prepare(global int *out) {"
                          "    out[2 + atomic_inc(out + 1)] = i;"
                          "    out[2 + atomic_inc(out + 1)] = -i; }" DO_NOTHING);
    record("module_files built a.spv");
    replay_flipped("prepare", 20, "mismatch");
    assert_text(text_at(match_on_intel(), "worst_tolerated.why"), "reordered");
}

Test(spirv_verdicts, a_linear_sampler_gets_the_error_of_its_weights)
{
    use_pocl_7_1();
    write_module("a.spv",
                 "__attribute__((noinline))"
                 "float sample(image2d_t image, sampler_t sampler, float x) {"
                 "    return read_imagef(image, sampler, (float2)(x, 0.5f)).x; }"
                 "kernel void prepare(global float *out, image2d_t image, sampler_t sampler) {"
                 "    out[i] = sample(image, sampler, i + 0.8f); }" DO_NOTHING);
    record("module_files sampled a.spv");
    replay_flipped("prepare", 14, "match");
    replay_flipped("prepare", 21, "mismatch");
}

Test(spirv_verdicts, spirv_reduce_shrinks_a_module_that_still_fails)
{
    const char *bad = "\"$FAULTY\",FAULTY_CORRUPT=prepare:0:0:3";
    if (!file_exists("/usr/bin/spirv-reduce"))
        cr_skip_test("spirv-reduce is not installed");
    use_pocl_7_1();
    write_module("a.spv", "kernel void prepare(global float *out) { out[i] = 2; }" DO_NOTHING);
    record("module_files built a.spv");
    write_file("spirv-reduce",
               "#!/bin/sh\nshift\nexec /usr/bin/spirv-reduce --step-limit=3 \"$@\"\n");
    json_t *report =
        json_of(run_ok("chmod +x spirv-reduce && PATH=$PWD:$PATH cltape minimize " TRACE
                       " --json --reduce-source --no-check "
                       "--effort 9999 -o small.cltape --good \"$FAULTY\" --bad %s",
                       bad));
    cr_assert_lt(number_at(report, "source.after"), number_at(report, "source.before"));
    assert_verdict(run("cltape replay small.cltape --json --on \"$FAULTY\""), "match");
    assert_verdict(run("cltape replay small.cltape --json --on %s", bad), "mismatch");
}
