/* --sources builds a trace's programs from today's files. */
#include "tests/harness/faults.h"

SUITE(sources);

#define HEADER "#define GAIN 2\nint scaled(int x) { return GAIN * x; }\n"
#define KERNEL(parameters, statement)                                                   \
    "/* A licence. */\n#include \"common.h\"\nkernel void compute(" parameters ")\n{\n" \
    "    int i = get_global_id(0);\n    " statement "\n}\n"
#define OUT "global int *out"
#define PLAIN KERNEL(OUT, "out[i] = scaled(i);")

/* The program's own files are gone afterwards. */
static void record_with_tree(const char *prologue)
{
    run_ok("mkdir -p installed tree/data/kernels traces");
    write_file("installed/common.h", HEADER);
    write_file("tree/data/kernels/common.h", HEADER);
    write_file("tree/data/kernels/basic.cl", PLAIN);
    g_autofree char *here = g_get_current_dir();
    record_kernel("zeroed", text("%s" PLAIN, prologue), text("-I %s/installed", here), 1);
    run_ok("rm -r installed compute.cl; cp " TRACE " traces");
}

static json_t *replay_tree(const char *verdict)
{
    return assert_verdict(replay_with("--sources tree"), verdict);
}

Test(sources, a_change_to_a_header_fails_a_suite_and_a_comment_does_not)
{
    const char *suite = "cltape suite traces --sources tree --db results.db --resume";
    record_with_tree("");
    write_file("tree/data/kernels/common.h", "// New.\r\n#define   GAIN 2 /* x */\r\nint "
                                             "scaled(int x)\r\n{\r\n return GAIN*x;\r\n}\r\n");
    assert_number(length_at(replay_tree("match"), "sources.same"), 2);
    run_ok("%s", suite);
    write_file("tree/data/kernels/common.h",
               "#define GAIN 3\nint scaled(int x) { return GAIN * x; }\n");
    assert_status(run("%s", suite), 1);
    assert_matches(text_at(replay_tree("mismatch"), "sources.replaced.0"),
                   "/installed/common.h is data/kernels/common.h$");
    assert_verdict(replay_on_pocl(), "match");
}

Test(sources, keeps_what_the_program_put_around_a_file)
{
    record_with_tree("#define STEP 0\n#define LIMIT 9\n");
    write_file("tree/data/kernels/basic.cl",
               "#define NEW 1\n" KERNEL(OUT, "out[i] = NEW * scaled(i) + STEP;"));
    assert_contains(text_at(replay_tree("match"), "sources.replaced.0"),
                    "with 2 lines from no file");
    assert_contains(run_ok("cltape suite traces --sources tree")->out, "from '#define STEP 0' on");
    write_file("tree/data/kernels/basic.cl", KERNEL(OUT, "out[i] = scaled(i) + LIMIT;"));
    replay_tree("mismatch");
}

#define FIRST(base) \
    "#define BASE " #base "\nint base(int x) { int y = x + BASE; y *= 3; y -= x; return y; }\n"

Test(sources, finds_each_file_of_a_joined_text_and_its_first_line)
{
    const char *second = COMPUTE("int value = base(i); value += i; out[i] = value;");
    run_ok("mkdir tree");
    record_kernel("zeroed", text("#define OWN 1\n%s%s", FIRST(1), second), "", 1);
    write_file("tree/first.h", FIRST(1));
    write_file("tree/second.cl", second);
    write_file("tree/other.cl",
               "kernel void other(global int *out) { int i = get_global_id(0); out[i] = 1; }");
    assert_contains(text_at(replay_tree("match"), "sources.same.0"),
                    "is first.h and second.cl, with 1 line");
    write_file("tree/own.h", "#define OWN 0");
    assert_contains(text_at(replay_tree("match"), "sources.replaced.0"), "is own.h and first.h");
    write_file("tree/first.h", FIRST(2));
    assert_lacks(replay_with("--sources tree")->err, "redefined");
    assert_text(text_at(replay_tree("mismatch"), "first.kernel"), "compute");
}

Test(sources, follows_a_new_header_into_a_blessing_and_a_check)
{
    record_with_tree("");
    run_ok("mkdir tree/include");
    write_file("tree/include/step.h", "#include \"deep.h\"\n");
    write_file("tree/include/deep.h", "#define STEP 1\n");
    write_file("tree/data/kernels/basic.cl",
               "#include \"step.h\"\n" KERNEL(OUT, "out[i] = scaled(i) + STEP;"));
    assert_text(text_at(replay_tree("mismatch"), "first.kernel"), "compute");
    assert_verdict(run("cltape diff " TRACE " --json --sources tree --good pocl.icd --no-check"),
                   "mismatch");
    json_t *report = assert_verdict(run_on_pair("diff", "", "--sources tree"), "match");
    assert_text(text_at(report, "trace"), TRACE);
    assert_number(length_at(report, "sources.replaced"), 3);
    run_ok("cltape bless " TRACE " --sources tree --on pocl.icd -o blessed.cltape");
    assert_verdict(run("cltape replay blessed.cltape --json"), "match");
    assert_verdict(run("cltape replay blessed.cltape --json --sources tree"), "match");
    assert_status(run("cltape bless " TRACE " --sources tree --on pocl.icd -o " TRACE), 2);
    write_file("tree/include/deep.h", "#define STEP 2\n");
    assert_verdict(run("cltape replay blessed.cltape --json --sources tree"), "mismatch");

    write_file("tree/data/kernels/basic.cl", KERNEL(OUT, "out[8 * i + 8] = scaled(i);"));
    report = json_of(run("cltape check " TRACE " --json --sources tree"));
    assert_text(text_at(report, "findings.0.kind"), "out_of_bounds_write");
    run_ok("cltape report " TRACE " --sources tree -o page.html");
    assert_contains(read_file("page.html"), "8 * i + 8");
    assert_contains(read_file("page.html"), "The program has a fault");
}

Test(sources, names_a_kernel_that_no_longer_fits)
{
    record_with_tree("");
    write_file("tree/data/kernels/basic.cl",
               KERNEL("__global int *restrict result", "result[i] = scaled(i);"));
    replay_tree("match");
    write_file("tree/data/kernels/basic.cl", KERNEL(OUT ", int n", "out[i] = scaled(i);"));
    assert_contains(text_at(replay_tree("unsupported"), "reason"),
                    "the parameters of the kernel compute have changed");
    assert_status(run("cltape suite traces --sources tree"), 1);
    assert_status(run("cltape check " TRACE " --sources tree"), 125);
    run_ok("sed -i 's/compute(global int .out, int n/renamed(global int *out/' "
           "tree/data/kernels/basic.cl");
    assert_contains(text_at(replay_tree("unsupported"), "reason"), "compute is gone");
}

#define REAL(statement) \
    "kernel void compute(global float *out) {\nint i = get_global_id(0);\n" statement "\n}"

Test(sources, lets_no_new_code_excuse_itself)
{
    run_ok("mkdir tree");
    record_kernel("fresh", REAL("out[i] = (i + 1) / 7.0f;"), "", 1);
    write_file("tree/a.cl", REAL("out[i] = (i + 1) * (1 / 7.0f);"));
    cr_assert_gt(number_at(replay_tree("match"), "tolerated_elements"), 0);
    write_file("tree/a.cl", REAL("out[i] = half_divide(i + 1, 7.001f);"));
    replay_tree("mismatch");
    write_file("tree/a.cl", REAL("if (i < 200) out[i] = (i + 1) / 7.0f;"));
    replay_tree("mismatch");
}

Test(sources, never_passes_on_a_tree_that_is_unrelated_or_in_doubt)
{
    record_with_tree("");
    run_ok("mkdir other empty && cp -r tree/data tree/build && touch tree/build/CMakeCache.txt");
    write_file("other/a.cl", "kernel void blur(global float *x) { x[0] = 1; }");
    const char *const trees[][2] = {{"other", "has none of the code"},
                                    {"empty", "has no file of code"},
                                    {"absent", "is no folder"}};
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        const struct run *refused = run("cltape replay " TRACE " --sources %s", trees[i][0]);
        assert_status(refused, 2);
        assert_contains(refused->err, trees[i][1]);
        assert_status(run("cltape suite traces --sources %s", trees[i][0]), 2);
    }
    write_file("tree/data/kernels/basic.cl", KERNEL(OUT, "out[i] = scaled(i) + 1;"));
    replay_tree("mismatch");
    const struct run *refused =
        run("rm tree/build/CMakeCache.txt; cltape replay " TRACE " --sources tree");
    assert_status(refused, 2);
    assert_contains(refused->err, "build/kernels/basic.cl and data/kernels/basic.cl");
}

#define SWITCHED COMPUTE("\n#ifdef FAST\nout[i] = 2;\n#else\nout[i] = 3;\n#endif\n")
#define LICENCE "/* Anybody may use this. */\n"
#define OTHER "kernel void other(global int *out) { out[0] = 1; }\n"

Test(sources, takes_out_what_a_file_has_lost_at_its_ends)
{
    run_ok("mkdir tree");
    record_kernel("zeroed", LICENCE "#define FAST\n" OTHER SWITCHED, "", 1);
    const char *const cases[][2] = {{"//#define FAST\n" OTHER SWITCHED, "mismatch"},
                                    {LICENCE OTHER SWITCHED, "mismatch"},
                                    {"#define FAST\n" OTHER, "unsupported"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_file("tree/a.cl", cases[i][0]);
        replay_tree(cases[i][1]);
    }
}

#define SHORT(gain) "#define GAIN " #gain "\n#define BIAS 3\n#define SHIFT 1\n"
#define TWICE(addend) \
    "int NAME(int x) { int y = x * GAIN; y += " #addend "; y ^= BIAS; return y << SHIFT; }\n"

Test(sources, finds_a_short_file_elsewhere_and_one_that_is_there_twice)
{
    const char *kernel = COMPUTE("out[i] = one(i) + two(i) + WIDTH;");
    run_ok("mkdir -p tree/src tree/include");
    record_kernel("zeroed",
                  text("#define WIDTH 4\n" SHORT(2) "#define NAME one\n" TWICE(
                           1) "#undef NAME\n#define NAME two\n" TWICE(1) "%s",
                       kernel),
                  "", 1);
    write_file("tree/src/k.cl", kernel);
    write_file("tree/src/twice.cl", TWICE(1));
    write_file("tree/include/short.h", SHORT(2));
    assert_contains(text_at(replay_tree("match"), "sources.same.0"), "with 4 lines from no file");
    write_file("tree/include/short.h", SHORT(5));
    assert_text(text_at(replay_tree("mismatch"), "first.kernel"), "compute");
    write_file("tree/include/short.h", SHORT(2));
    write_file("tree/src/twice.cl", TWICE(9));
    json_t *report = replay_tree("mismatch");
    assert_text(text_at(report, "first.kernel"), "compute");
    assert_contains(text_at(report, "sources.replaced.0"), "with 4 lines from no file");
}

#define LINES(factor)                                                                         \
    "kernel void compute(global int *out) {\nint i = get_global_id(0);\nout[i] = i * " factor \
    ";\n}\n"

Test(sources, reads_kernels_in_strings_and_templates)
{
    record_kernel("zeroed", LINES("3"), "", 1);
    const char *const cases[][3] = {
        {"a.cpp", "const char *a = R\"CLC(" LINES("3") ")CLC\";\nint main() {}", "match"},
        {"a.cpp", "const char *a = R\"CLC(" LINES("4") ")CLC\";\nint main() {}", "mismatch"},
        {"a.c", "#include <CL/cl.h>\nconst char *a = SRC(" LINES("3") ");\nint main() {}", "match"},
        {"a.cl", "MSTRINGIFY(" LINES("3") ")", "match"},
        {"a.cl", LINES("@GAIN@"), "match"},
        {"a.cl", LINES("@GAIN@ + 1"), "unsupported"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_ok("rm -rf tree; mkdir tree");
        write_file(text("tree/%s", cases[i][0]), cases[i][1]);
        replay_tree(cases[i][2]);
    }
    write_file("tree/a.cl", LINES("4"));
    write_file("tree/a_orig.cl", LINES("3"));
    assert_status(run("cltape replay " TRACE " --sources tree"), 2);
}

Test(sources, reads_whatever_a_kernel_includes)
{
    run_ok("mkdir tree");
    record_kernel("zeroed", "//#include \"fast.cli\"\n" SWITCHED, "", 1);
    write_file("tree/a.cl", "#include \"fast.cli\"\n" SWITCHED);
    write_file("tree/fast.cli", "#define FAST\n");
    assert_text(text_at(replay_tree("mismatch"), "first.kernel"), "compute");
}

Test(sources, repeats_the_patch_of_a_rule_that_the_trace_ran_under)
{
    run_ok("mkdir tree");
    write_file("tree/k.cl", "kernel void increment(global uchar *b) { b[get_global_id(0)] += 3; }");
    write_file("rules.ini", "[mine]\nreason = a\nsource = b\nreplace_source = += => += -2 +\n");
    run_ok("cltape record --quirks rules.ini -o " TRACE " -- program_kinds from_file tree/k.cl ''");
    assert_number(length_at(replay_tree("match"), "sources.same"), 1);
    run_ok("sed -i s/3/4/ tree/k.cl");
    replay_tree("mismatch");
}
