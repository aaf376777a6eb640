/* What the text of a varied source looks like. Each one has also passed clang's checks. */
#include "tests/inspector/variation/vary.h"

SUITE(rewriting);

#define KERNEL(body) "kernel void k(global float *p, global float4 *q, int i) {" body "}"

/* Returns the program without its helpers, their prefix, and the numbers of places. */
static const char *program_of(const char *varied)
{
    g_autoptr(GRegex) noise = g_regex_new(", cltape_v \\^ \\w+|cltape_(?=[a-z]\\w)", 0, 0, NULL);
    return fixture_own(
        g_regex_replace(noise, strstr(varied, "#define CLTAPE_AS"), -1, 0, "", 0, NULL), g_free);
}

Test(rewriting, operations_become_calls_of_helpers)
{
    const char *text = program_of(vary(KERNEL("p[0] = p[1] * 2 + i / 3;"
                                              "p[2] = p[3] * 0.1;"
                                              "q[0] = mix(q[1], q[2], p[0]) / (float4)(p[1]);"
                                              "p[4] = fabs(sqrt(p[5]));"
                                              "i = p[6] < 1;"),
                                       ""));
    assert_contains(text, "p[0] = add_float(mul_float(p[1], 2), i / 3);");
    assert_contains(text, "p[2] = mul_double(p[3], literal_double(0.1));");
    assert_contains(text, "q[0] = divide_float4(mix_float4(q[1], q[2], p[0]), (float4)(p[1]));");
    assert_contains(text, "p[4] = fabs(sqrt_float(p[5]));");
    assert_contains(text, "i = operand_float(p[6]) < 1;");
}

Test(rewriting, each_function_passes_the_variation_on)
{
    const char *text =
        program_of(vary("float one(void);\n"
                        "float one() { return 1; }\n"
                        "float twice(float (*x)[2]) { return one() + **x; }\n" KERNEL(
                            "float x[2] = {1}; *p = (int)twice(&x) ?: 1;"),
                        ""));
    assert_contains(text, "float one(uint cltape_v);\nfloat one(uint cltape_v) {");
    assert_contains(text, "twice(float (*x)[2], uint cltape_v) { return add_float(one(cltape_v), ");
    assert_contains(text,
                    "int i, uint cltape_v) {float x[2] = {1}; *p = (int)twice(&x, cltape_v) ?: 1;");
}

Test(rewriting, the_target_of_an_assignment_is_evaluated_once)
{
    const char *text = program_of(
        vary(KERNEL("q[i].xy *= 2; i *= 0.5f; p[i++] += 1; p[0] -= p[1] -= p[i--];"), ""));
    assert_contains(text, "(q[i].xy = mul_float2(q[i].xy, 2)); (i = mul_float(i, 0.5f));");
    assert_matches(text,
                   "\\((cltape_\\w+) = &\\(p\\[i\\+\\+\\]\\), \\*\\1 = add_float\\(\\*\\1, 1\\)");
}

Test(rewriting, constants_stay_constant)
{
    const char *text =
        program_of(vary("constant float third = 1.0f / 3, far = -INFINITY * 2;\n" KERNEL(
                            "constant float sixth = third / 2; const float n = 2.5f;"
                            "switch (i) { case (int)(0.5f * 4): *p *= n * M_PI_F; }"),
                        ""));
    assert_number(count_occurrences(text, "_float("), 1);
    assert_contains(text, "mul_float(*p, n * M_PI_F)");
}

Test(rewriting, macros_of_the_driver_are_left_to_it)
{
    const char *text = program_of(vary(
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
        "#define COUNT 4\n"
        "#if defined(FLT_MAX) && INT_MAX > 0\n"
        "__attribute__((reqd_work_group_size(COUNT, 1, 1)))\n" KERNEL(
            "\n#pragma unroll COUNT\n"
            "while (i--) { barrier(CLK_LOCAL_MEM_FENCE); *p = as_float(i) - FLT_MAX; }") "\n#endif",
        ""));
    assert_contains(text, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    assert_contains(text, "reqd_work_group_size(4, 1, 1)");
    assert_contains(text, "(CLK_LOCAL_MEM_FENCE); *p = sub_float(CLTAPE_AS((i), float), FLT_MAX);");
    assert_lacks(text, "COUNT");
}

Test(rewriting, only_what_is_needed_is_kept)
{
    const char *source =
        "float used(float x) { return exp(x); }\n"
        "kernel void other(global float *p) { *p = sin(*p); }\n"
        "kernel void copy(global float *p) { p[0] = p[1]; }\n" KERNEL("*p = used(*p);");
    const char *text =
        vary_with(source, "",
                  (struct cltape_variation_input){.kernels = (const char *[]){"k", NULL}})
            ->varied_source;
    assert_contains(text, "cltape_exp_float(x");
    assert_contains(text, "kernel void other(global float *p, uint cltape_v) {}");

    const struct cltape_program_facts *exact = vary_with(
        source, "", (struct cltape_variation_input){.kernels = (const char *[]){"copy", NULL}});
    cr_assert(!exact->varied_source && !exact->why_not_varied);
}

Test(rewriting, a_part_is_varied_as_the_others_expect)
{
    const char *text = vary_with("int elsewhere(int x); int here(int x) { return elsewhere(x); }",
                                 "", (struct cltape_variation_input){.is_part = true})
                           ->varied_source;
    assert_contains(text, "int elsewhere(int x, uint cltape_v); int here(int x, uint cltape_v) { "
                          "return elsewhere(x, cltape_v); }");
}

Test(rewriting, local_ids_stay_where_built_in_functions_use_them)
{
    const char *plain = vary(KERNEL("atomic_xchg(p, get_local_id(0));"), "");
    const char *scanning =
        vary(KERNEL("atomic_xchg(p, work_group_scan_inclusive_add((int)get_local_id(0)));"),
             "-cl-std=CL2.0");
    assert_contains(plain, "#define CLTAPE_LOCAL_ORDER 0x8u");
    assert_contains(scanning, "#define CLTAPE_LOCAL_ORDER 0u");
}

Test(rewriting, sums_over_a_group_move_with_their_terms)
{
    assert_contains(program_of(vary(KERNEL("*p = work_group_reduce_add(*p);"), "-cl-std=CL2.0")),
                    "collective_float(work_group_reduce_add(collective_float(*p)))");
}

Test(rewriting, a_constant_sampler_keeps_its_name)
{
    const char *text = program_of(
        vary("constant sampler_t a = CLK_ADDRESS_CLAMP, b = CLK_ADDRESS_NONE;"
             "float4 f(image2d_t image, sampler_t s) { return read_imagef(image, a, (int2)0); }"
             "kernel void k(global float4 *p, image2d_t image) { *p = f(image, b); }",
             ""));
    assert_contains(text, "read_imagef(image, a, (int2)0)");
    assert_contains(text, "f(image, b, ");
}

Test(rewriting, a_long_sum_does_not_nest_too_deeply)
{
    g_autoptr(GString) source = g_string_new("kernel void k(global float *p) { *p = 0");
    for (int i = 0; i < 300; i++)
        g_string_append_printf(source, " + p[%d] * 0.1f", i);
    g_string_append(source, "; }");
    assert_number(count_occurrences(program_of(vary(source->str, "")), "mul_float("), 300);
}

Test(rewriting, every_helper_compiles_for_every_type)
{
    static const char *const types[] = {"half", "half3", "float", "float4", "double", "double3"};
    g_autoptr(GString) source = g_string_new(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "#define ALL(T, I) void use_##T(T a, I n, global T *p, local I *q) { a = a + a - a * a / a"
        "+ sqrt(a) + rsqrt(a) + cbrt(a) + hypot(a, a) + exp(a) + exp2(a) + exp10(a) + expm1(a)"
        "+ log(a) + log2(a) + log10(a) + log1p(a) + pow(a, a) + powr(a, a) + pown(a, n)"
        "+ rootn(a, n) + sin(a) + cos(a) + tan(a) + sinpi(a) + cospi(a) + tanpi(a) + asin(a)"
        "+ acos(a) + atan(a) + atan2(a, a) + asinpi(a) + acospi(a) + atanpi(a) + atan2pi(a, a)"
        "+ sinh(a) + cosh(a) + tanh(a) + asinh(a) + acosh(a) + atanh(a) + degrees(a) + radians(a)"
        "+ erf(a) + erfc(a) + tgamma(a) + lgamma(a) + lgamma_r(a, q) + length(a) + distance(a, a)"
        "+ normalize(a) + smoothstep(a, a, a) + mad(a, a, a) + fma(a, a, a) + mix(a, a, a)"
        "+ dot(a, a) + sincos(a, p) + sincos(a, &a); }\n"
        "float4 loose(float4 a, half3 h, double4 d) { h = cross(h, h); d = cross(d, d);"
        "return native_recip(a) + half_divide(a, a) + native_tan(a) + fast_length(a); }\n"
        "constant sampler_t s = CLK_FILTER_LINEAR;\n"
        "void images(image1d_t a, image1d_array_t b, image2d_array_t c, image3d_t d, float4 x) {"
        "read_imagef(a, s, x.x); read_imagef(b, s, x.xy); read_imageh(c, s, x);"
        "read_imagef(d, s, x); read_imagef(d, (int4)0); }\n");
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        g_string_append_printf(source, "ALL(%s, int%s)\n", types[i],
                               types[i] + strcspn(types[i], "34"));
    assert_contains(vary(source->str, "-cl-fast-relaxed-math"), "cltape_sincos_double3_global(");
}

Test(rewriting, blocks_get_the_variation_of_their_function)
{
    const char *text = program_of(
        vary("float f(float x) { return x; }\n" KERNEL("void (^b)(void) = ^{ *p += f(*p); }; b();"),
             "-cl-std=CL2.0"));
    assert_matches(text, "\\^\\{ float (cltape_\\w+); \\(\\1 = \\(f\\(\\*p, cltape_v\\)\\)");
}

Test(rewriting, what_cannot_be_rewritten_has_a_reason)
{
    const struct cltape_program_facts *facts =
        vary_with(KERNEL("int cltape_mul_float; *p *= 3;"), "", (struct cltape_variation_input){0});
    cr_assert_null(facts->varied_source);
    assert_contains(facts->why_not_varied, "its source cannot be rewritten: ");
    assert_contains(
        vary_with("", "-cl-std=CLC++", (struct cltape_variation_input){0})->why_not_varied, "C++");
}
