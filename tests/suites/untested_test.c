/* What was not tested is green only where the expectations say so, and is always shown. */
#include "tests/suites/folder.h"

SUITE(untested);

#define ACME " --on \"$FAULTY,FAULTY_DEVICE_NAME=Acme X100"
#define SMALL ACME ",FAULTY_MAX_ALLOC=16\" "
#define NO_COMPILER ACME ",FAULTY_NO_COMPILER=1\" "
#define SMALL_WITHOUT_COMPILER ACME ",FAULTY_MAX_ALLOC=16,FAULTY_NO_COMPILER=1\" "

static const char *junit_text(const char *path)
{
    return run_ok("xmllint --xpath 'string(%s)' junit.xml", path)->out;
}

Test(untested, an_unsupported_trace_fails_unless_it_is_named)
{
    static const char *const words[] = {"pass", "fail", "flaky", "mismatch", "partial"};
    make_folder_of_traces();
    json_t *report = run_suite(1, NO_COMPILER "--junit junit.xml");
    assert_text(outcomes(report), "fail pass");
    assert_text(text_at(report, "cases.0.symptoms.0"), "the target lacks a compiler");
    assert_text(junit_text("//failure/@type"), "unsupported\n");
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        assert_text(
            outcomes(run_expecting(text("[add]\nexpect = %s\nreason = r\n", words[i]), 1, SMALL)),
            "fail pass");

    const char *named = "[add]\nexpect = unsupported\nreason = r\n";
    assert_text(outcomes(run_expecting(named, 0, SMALL "--junit junit.xml")), "unsupported pass");
    assert_contains(junit_text("//skipped/@message"), "CL_DEVICE_MAX_MEM_ALLOC_SIZE");
    assert_text(outcomes(run_expecting(named, 1, NO_COMPILER)), "fail pass");
    assert_text(outcomes(run_expecting(named, 1, GOOD)), "unexpected-pass pass");
}

Test(untested, an_update_names_the_cause_and_no_later_one)
{
    make_folder_of_traces();
    run_suite(0, SMALL "--update");
    assert_contains(read_file("s/expectations.ini"), "expect = unsupported\n");
    assert_text(outcomes(run_suite(0, SMALL)), "unsupported pass");
    assert_text(outcomes(run_suite(1, NO_COMPILER)), "fail pass");
    assert_text(outcomes(run_suite(1, SMALL_WITHOUT_COMPILER)), "fail pass");

    run_suite(0, SMALL_WITHOUT_COMPILER "--update");
    assert_text(outcomes(run_suite(0, SMALL_WITHOUT_COMPILER)), "unsupported pass");
    assert_matches(read_file("s/expectations.ini"), "^reason = .*a compiler");
    run_suite(0, ACME "\" --update");
    assert_text(read_file("s/expectations.ini"), "");
}

Test(untested, a_trace_that_is_cut_short_fails_unless_it_is_named)
{
    make_folder_of_traces();
    run_ok("cp \"$SOURCES/../traces/format-1/cut-short.cltape\" s/cut.cltape");
    json_t *report = run_suite(1, GOOD "--junit junit.xml");
    assert_text(outcomes(report), "pass pass fail");
    assert_text(text_at(report, "cases.2.symptoms.0"), "the trace is cut short after 16 calls");
    assert_text(junit_text("//failure/@type"), "partial\n");
    assert_text(outcomes(run_expecting("[cut]\nexpect = flaky\nreason = r\n", 1, GOOD)),
                "pass pass fail");

    run_expecting("", 0, GOOD "--update");
    const char *printed =
        run_ok("cltape suite s" GOOD "--junit junit.xml --html m.html --db r.db")->out;
    const char *line = "left out: all after call 16, where the trace is cut short";
    assert_contains(printed, "3 cases: 3 pass (1 in part)");
    assert_contains(printed, line);
    assert_contains(junit_text("//testcase[@name=\"cut.cltape\"]"), line);
    assert_contains(read_file("m.html"), line);
    assert_contains(run_ok("cltape merge r.db")->out, line);
    assert_contains(run_ok("cltape suite s" GOOD "--db r.db --resume")->out, line);

    assert_text(outcomes(run_suite(1, "--on \"$FAULTY,FAULTY_FAIL=clBuildProgram:-11\"")),
                "fail pass fail");
    run_ok("cp s/add.cltape s/cut.cltape");
    assert_text(outcomes(run_suite(1, GOOD)), "pass pass unexpected-pass");
}

Test(untested, launches_of_which_nothing_is_compared_fail_unless_they_are_named)
{
    make_folder_of_traces();
    run_ok("cp \"$SOURCES/../traces/format-1/killed.cltape\" s/unread.cltape");
    json_t *report = run_suite(1, GOOD);
    assert_text(outcomes(report), "pass pass fail");
    assert_text(text_at(report, "cases.2.symptoms.0"), "no result of a launch is compared");

    run_suite(0, GOOD "--update");
    report = run_suite(0, GOOD);
    assert_matches(text_at(report, "cases.2.left_out.0"), "^the results of .* launch");
    assert_number(length_at(report, "cases.0.left_out"), 0);
    run_ok("cp \"$SOURCES/../traces/format-1/cut-short.cltape\" s/unread.cltape");
    assert_text(outcomes(run_suite(1, GOOD)), "pass pass fail");
}

Test(untested, a_pass_shows_the_uninitialised_bytes_that_it_left_out)
{
    record_kernel("fresh", "kernel void compute(global uint *x) { x[2 * get_global_id(0)] = 7; }",
                  "", 1);
    fixture_fill_fresh_memory(0xaa);
    run_ok("mkdir s && mv " TRACE " s");
    json_t *report = run_suite(0, GOOD "--junit junit.xml");
    const char *line = text_at(report, "cases.0.left_out.0");
    assert_contains(line, text("%lld uninitialised bytes of mem",
                               number_at(report, "cases.0.report.uninitialised_bytes")));
    assert_contains(junit_text("//system-out"), line);
}

Test(untested, an_undefined_result_is_named_without_its_extent)
{
    record("fresh_memory stale_scratch");
    fixture_fill_fresh_memory(0xaa);
    run_ok("mkdir s && mv " TRACE " s");
    json_t *report = run_suite(1, GOOD);
    assert_matches(text_at(report, "cases.0.symptoms.0"), "uninitialised memory.* is written$");
    assert_matches(text_at(report, "cases.0.symptoms.1"),
                   "^wrong data / kernel \\w+ / call \\d+ \\w+$");
}
