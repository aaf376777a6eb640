/* `cltape check`. Each fault has a twin that is legal, and must draw no finding. */
#include "tests/harness/faults.h"

SUITE(check);

#define OCLGRIND "/usr/lib/oclgrind/liboclgrind-rt-icd.so"

/* A busy machine must not make the check leave launches out. */
#define ALL_LAUNCHES "--effort 1000"

static void need_oclgrind(void)
{
    if (!file_exists(OCLGRIND))
        cr_skip_test("Oclgrind is not installed");
}

/* The recording runs no kernel, so a faulty one cannot harm it. */
static void record_undefined(const char *scenario, int slip)
{
    run_ok("cp \"$SOURCES/samples/undefined.cl\" .");
    record(ON_FAULTY "FAULTY_SKIP='*' undefined %s %d .", scenario, slip);
}

static json_t *check_with(const char *prefix, const char *options, int status)
{
    const struct run *checked = run("%s cltape check " TRACE " --json %s", prefix, options);
    assert_status(checked, status);
    return json_of(checked);
}

/* Returns one member of each finding, with a space after each. */
static const char *list_findings(json_t *report, const char *member)
{
    const char *list = "";
    for (size_t i = 0; i < length_at(report, "findings"); i++)
        list = text("%s%s ", list, text_at(report, text("findings.%zu.%s", i, member)));
    return list;
}

static void assert_clean(json_t *report)
{
    assert_text(listed(report, "findings"), "[]");
    assert_text(listed(report, "unchecked"), "[]");
}

/* Returns the kind that a comment at the end of a line of code names, or NULL. */
static const char *marked_kind(const char *line)
{
    const char *comment = strstr(line, "; /* ");
    return comment ? text("%.*s", (int)strcspn(comment + 5, " "), comment + 5) : NULL;
}

Test(check, finds_each_fault_in_a_kernel_at_its_line)
{
    need_oclgrind();
    record_undefined("kernels", 1);
    json_t *report = check_with("", ALL_LAUNCHES, 1);
    g_auto(GStrv) lines = g_strsplit(read_file("undefined.cl"), "\n", 0);
    for (size_t i = 0; i < length_at(report, "findings"); i++) {
        json_t *finding = value_at(report, text("findings.%zu", i));
        assert_matches(text_at(finding, "file"), "^(.*/)?undefined\\.cl$");
        char *line = lines[number_at(finding, "line") - 1];
        cr_assert(marked_kind(line), "a false finding: %s", json_as_text(finding));
        assert_text(text_at(finding, "kind"), marked_kind(line));
        assert_contains(line, text_at(finding, "source"));
        assert_text(
            text_at(finding, "kernel"),
            query_text("SELECT kernel FROM calls WHERE id = %lld", number_at(finding, "call")));
        *line = '\0';
    }
    for (char **line = lines; *line; line++)
        cr_assert(!marked_kind(*line), "not found: %s\n%s", *line, json_as_text(report));
}

Test(check, finds_nothing_in_legal_kernels)
{
    need_oclgrind();
    record_undefined("kernels", 0);
    json_t *report = check_with("", ALL_LAUNCHES, 0);
    assert_clean(report);
    assert_number(length_at(report, "coverage"), 4);
    for (size_t i = 0; i < 4; i++)
        assert_number(number_at(report, text("coverage.%zu.interpreted_launches", i)),
                      number_at(report, text("coverage.%zu.launches", i)));
}

Test(check, one_large_launch_is_checked_at_its_edges)
{
    need_oclgrind();
    record_undefined("edges", 1);
    json_t *report = check_with("", text("--call %lld", launch_id("bounds", 2)), 1);
    assert_text(list_findings(report, "kind"), "out_of_bounds_write out_of_bounds_read ");
    assert_text(list_findings(report, "object"), "mem#1 mem#2 ");
    assert_contains(text_at(report, "findings.1.message"), "work-item 63999 reads 4 bytes");
    assert_status(run("cltape check " TRACE " --call 9999"), 2);
}

Test(check, guard_bytes_need_neither_clang_nor_oclgrind)
{
    record_undefined("edges", 1);
    json_t *report = check_with(WITHOUT_CLANG, "", 1);
    assert_text(list_findings(report, "kind"), "out_of_bounds_write ");
    assert_number(number_at(report, "findings.0.call"), launch_id("bounds", 1));
    assert_number(number_at(report, "findings.0.count"), 1);

    record_undefined("edges", 0);
    report = check_with(WITHOUT_CLANG, "", 125);
    assert_text(listed(report, "findings"), "[]");
    assert_text(text_at(report, "unchecked.0.kernel"), "bounds");
}

Test(check, a_race_that_may_be_harmless_is_unchecked)
{
    need_oclgrind();
    write_file("k.cl", COMPUTE("int next = out[i ^ 1];\n"
                               "barrier(CLK_LOCAL_MEM_FENCE);\n"
                               "out[i] = next + 1;"));
    record(ON_FAULTY "FAULTY_SKIP='*' kernel_file zeroed k.cl '' 16");
    json_t *report = check_with("", "--on \"$FAULTY,FAULTY_SKIP=*\"", 0);
    assert_contains(text_at(report, "unchecked.0.reason"), "a data race at program#1:3");
}

Test(check, an_unwritten_rim_is_a_fault_only_if_an_output_shows_it)
{
    need_oclgrind();
    record_undefined("rim", 1);
    assert_text(list_findings(check_with("", ALL_LAUNCHES, 1), "kind"), "uninitialised_memory ");
    record_undefined("rim", 0);
    assert_contains(text_at(check_with("", ALL_LAUNCHES, 0), "unchecked.0.reason"), "no output");
}

Test(check, a_rim_does_not_take_the_blame_for_a_driver)
{
    need_oclgrind();
    run_ok("cp \"$SOURCES/samples/undefined.cl\" .");
    record(ON_FAULTY "undefined rim 0 .");
    const char *printed = run("cltape diff " TRACE " --good %s --bad %s", faulty(""),
                              faulty("FAULTY_CORRUPT=bounds:1:2:3:6"))
                              ->out;
    assert_matches(printed, "^t.cltape: mismatch.*\n  call ");
    assert_contains(printed, "the program may crop or replace");
    json_t *report = check_with("", text("--call %lld", launch_id("bounds", 1)), 1);
    assert_text(list_findings(report, "kind"), "uninitialised_memory ");
}

Test(check, a_byte_that_is_like_the_mark_counts_as_written)
{
    need_oclgrind();
    record_undefined("lone_bytes", 0);
    assert_clean(check_with("", ALL_LAUNCHES, 0));
    record_undefined("lone_bytes", 1);
    assert_text(list_findings(check_with("", ALL_LAUNCHES, 1), "kind"), "uninitialised_memory ");
}

Test(check, a_kernel_may_keep_to_its_part_of_a_buffer)
{
    need_oclgrind();
    record_undefined("halves", 0);
    json_t *report = check_with("", "", 0);
    assert_contains(text_at(report, "unchecked.0.reason"), "a part is mapped");
    assert_contains(text_at(report, "unchecked.1.reason"), "nothing orders the two");
    record_undefined("halves", 1);
    assert_text(list_findings(check_with("", "", 1), "kind"), "mapped_object unordered_commands ");
}

Test(check, one_image_as_input_and_output)
{
    need_oclgrind();
    record_undefined("same_image", 1);
    const struct run *checked = run("cltape check " TRACE);
    assert_status(checked, 1);
    assert_matches(checked->out, "^same_image: .*images.*\n.*undefined.cl:\\d+: write_imageui");
    assert_contains(checked->out, "has 1 fault\n");
    record_undefined("dummy_image", 0);
    assert_contains(text_at(check_with("", "", 0), "unchecked.0.reason"), "may not use both");
}

Test(check, faults_of_commands)
{
    record("undefined commands 1");
    json_t *report = check_with("", "", 1);
    assert_text(list_findings(report, "kind"),
                "uninitialised_memory unordered_commands mapped_object overlapping_copy ");
    assert_text(list_findings(report, "function"), "clEnqueueReadBuffer clEnqueueFillBuffer "
                                                   "clEnqueueWriteBuffer clEnqueueCopyBuffer ");
    record("undefined commands 0");
    assert_clean(check_with("", "", 0));
}

Test(check, a_released_object)
{
    record(ON_FAULTY "FAULTY_FAIL=clEnqueueReadBuffer:-38 mistakes use_after_release");
    assert_text(list_findings(check_with("", "", 1), "kind"), "released_object ");
}

Test(check, a_source_that_changes_early_is_the_fault_of_the_program)
{
    assert_contains(
        record(ON_FAULTY "FAULTY_DROP=clEnqueueWriteBuffer undefined early_reuse 1")->err,
        "will decide nothing");
    json_t *report = check_with("", "", 1);
    assert_text(list_findings(report, "kind"), "write_source_changed ");
    assert_number(number_at(report, "findings.0.call"), call_id("clEnqueueWriteBuffer", 2));
    assert_number(number_at(report, "findings.0.count"), 2);
    assert_verdict(replay_with("--on \"$FAULTY\""), "unsupported");

    record(ON_FAULTY "FAULTY_DROP=clEnqueueWriteBuffer undefined early_reuse 0");
    assert_clean(check_with("", "", 0));
    assert_verdict(replay_with("--on \"$FAULTY\""), "mismatch");
}

Test(check, a_callback_may_fill_a_source)
{
    record("undefined destructor_fill 0");
    assert_clean(check_with("", "", 0));
    record("undefined native_fill 0");
    assert_text(listed(json_of(run("cltape check " TRACE " --json")), "findings"), "[]");
}

Test(check, a_replay_on_oclgrind_folds_its_reports)
{
    need_oclgrind();
    write_file("k.cl", COMPUTE("out[i] = out[i + 4096];"));
    record(ON_FAULTY "FAULTY_SKIP='*' kernel_file zeroed k.cl '' 16");
    const struct run *replay = run("cltape replay " TRACE " --on " OCLGRIND);
    const char *printed = text("%s%s", replay->out, replay->err);
    assert_contains(printed, "cltape check");
    assert_number(count_occurrences(printed, "Invalid read"), 1);
}

/* Runs a command on a kernel whose result the bad target spoils, and returns what it prints. */
static const char *blame_with(const char *command, const char *statement)
{
    write_file("k.cl", text(COMPUTE("\n%s"), statement));
    record(ON_FAULTY "kernel_file zeroed k.cl '' 16");
    return run("cltape %s " TRACE " --%s %s", command,
               g_str_has_prefix(command, "report") ? "on" : text("good %s --bad", faulty("")),
               faulty("FAULTY_CORRUPT=compute"))
        ->out;
}

Test(check, the_program_is_blamed_first_for_a_launch_that_differs)
{
    need_oclgrind();
    const char *beyond = "out[i] = out[i] + (out[i + 2000] == 77);";
    const char *blame = "^t.cltape: mismatch.*\nThe program is at fault.*\nout_of_bounds_read: "
                        ".*compute.*\n  program#1:2: out";
    assert_matches(blame_with("diff", beyond), blame);
    assert_matches(blame_with("minimize -o small.cltape", beyond), blame);
    assert_contains(blame_with("report -o page.html", beyond), "the program has a fault");
    assert_matches(read_file("page.html"), "<b>out_of_bounds_read</b>.*\n<pre>program#1:2: out");
    assert_contains(blame_with("diff --json --no-check", beyond), "\"check\": null");
}

Test(check, a_legal_launch_that_differs_is_cleared)
{
    need_oclgrind();
    const char *printed = blame_with("diff", "out[i] = i;");
    assert_matches(printed, "^t.cltape: mismatch.*\n  call ");
    assert_contains(printed, "Oclgrind finds no fault of the program in");
    assert_text(blame_with("report -o page.html", "out[i] = i;"), "wrote page.html: mismatch\n");
}

Test(check, doubts_undefined_arithmetic_only_if_it_reaches_a_result)
{
    static const char *const cases[][2] = {
        {"out[i] = 7 / (i - 3);", "a division by zero"},
        {"out[i] = convert_int4((float4)(1, 2, 3, i * 1e9f)).w;", "a conversion"},
        {"out[i] = mad24(i << 20, 3, 1);", "more than 24 bits"},
        {"out[i] = INT_MAX - 4 + i;", "an overflow"},
        {"out[i] = clamp(5, i, 200);", "wrong order"},
        {"out[i] = as_int(max((float2)(1, 2), i / (float)i).y);", "a NaN in min"},
        {"((global short *)out)[2 * i] = 1; out[i]++;", "different types"},
        {"int unused = 7 / (i - 3); out[i] = (i == 3 ? 0 : unused) + i * 0x12345678u + mul24(i, "
         "-5) +"
         "(long)i * -0x12345678L + convert_char_sat(i * 1e9f) + (uint)(-1e-3f * i) +"
         "clamp((uint)i, 3u, UINT_MAX) + (int)smoothstep(-1.f, 2.f, clamp(i * .5f, -1.f, 1.f)); "
         "((global char *)out)[4 * i]++;",
         NULL},
    };
    need_oclgrind();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        record_kernel("zeroed", text(COMPUTE("%s"), cases[i][0]), "", 1);
        json_t *report = check_with("", text("--call %lld", launch_id("compute", 1)), 0);
        if (cases[i][1])
            assert_contains(text_at(report, "unchecked.0.reason"), cases[i][1]);
        else
            assert_clean(report);
    }
}

Test(check, doubts_one_object_for_two_restricted_parameters)
{
    need_oclgrind();
    write_file("compute.cl", "kernel void compute(global int *restrict out, global int *restrict "
                             "in) { out[get_global_id(0)] += in[get_global_id(0)]; }");
    record("kernel_file twice compute.cl '' 1");
    assert_contains(text_at(check_with("", text("--call %lld", launch_id("compute", 1)), 0),
                            "unchecked.0.reason"),
                    "arguments 0 and 1");
}

Test(check, finds_recursion)
{
    write_file("compute.cl", "int odd(int n); int even(int n) { return n ? 2 * odd(n - 1) : 1; }\n"
                             "int odd(int n) { return n ? 3 * even(n - 1) : 0; }\n" COMPUTE(
                                 "out[i] = even(i % 4);"));
    need_oclgrind();
    record("env OCL_ICD_VENDORS=" OCLGRIND " kernel_file zeroed compute.cl '' 1");
    assert_text(list_findings(check_with("", "--on " OCLGRIND, 1), "kind"), "recursion ");
}
