/* A suite is green only if its traces were replayed and matched. */
#include "tests/suites/folder.h"

SUITE(suite);

Test(suite, every_trace_runs_on_every_target)
{
    make_folder_of_traces();
    json_t *report = run_suite(1, GOOD BAD "-j2 --junit junit.xml --db results.db");
    assert_text(outcomes(report), "pass fail pass pass");
    assert_text(text_at(report, "result"), "fail");
    assert_number(number_at(report, "counts.fail"), 1);
    assert_text(text_at(report, "cases.1.report.first.kernel"), "add");
    assert_text(run_ok("xmllint --xpath 'concat(/*/@tests, /*/@failures, \" \", //failure/../@name,"
                       " \" \", //failure/@type)' junit.xml")
                    ->out,
                "41 add.cltape mismatch\n");
    json_t *rows = json_of(run_ok("cltape query results.db --json \"SELECT device FROM runs "
                                  "WHERE verdict = 'mismatch' AND driver_version <> ''\""));
    assert_number(length_at(rows, ""), 1);
    assert_contains(text_at(rows, "0.device"), "Acme X100");
    assert_text(text_at(run_suite(0, GOOD), "result"), "pass");
}

Test(suite, errors_reads_its_results)
{
    make_folder_of_traces();
    run_suite(1, GOOD "--on \"$FAULTY,FAULTY_FAIL=clCreateKernel:-6\" --db results.db");
    assert_matches(run_ok("cltape errors results.db")->out,
                   "clCreateKernel.*CL_OUT_OF_HOST_MEMORY");
}

Test(suite, a_crash_or_a_hang_costs_one_case)
{
    make_folder_of_traces();
    json_t *report =
        run_suite(1, "--on \"$FAULTY,FAULTY_CRASH=clCreateKernel\" "
                     "--on \"$FAULTY,FAULTY_HANG=clCreateKernel\" --time-limit 8 -j 4");
    assert_text(outcomes(report), "fail fail pass pass");
    assert_text(text_at(report, "cases.0.verdict"), "crash");
    assert_text(text_at(report, "cases.1.verdict"), "hang");
    assert_contains(text_at(report, "cases.1.message"), "--time-limit");
    assert_text(run_ok("ls \"$TMPDIR\"")->out, "");
}

Test(suite, a_run_that_replays_nothing_is_not_green)
{
    make_folder_of_traces();
    assert_text(outcomes(run_suite(125, GOOD "--on \"$FAULTY,FAULTY_CRASH=init\"")),
                "pass no-device pass no-device");

    run_ok("cp s/add.cltape s/calls.cltape");
    json_t *report = run_expecting(
        "[*]\ntarget = *COMPILER*\nexpect = unsupported\nsymptom = lacks a compiler\nreason = r\n",
        125, GOOD "--on \"$FAULTY,FAULTY_NO_COMPILER=1\" --junit junit.xml");
    assert_text(outcomes(report), "pass unsupported pass unsupported");
    assert_contains(text_at(report, "shortfall"), "nothing could be replayed on");
    assert_text(run_ok("xmllint --xpath 'count(//error)' junit.xml")->out, "1\n");

    write_file("s/expectations.ini", "[*]\nexpect = skip\nreason = all of them\n");
    assert_text(outcomes(run_suite(125, GOOD)), "skip skip");
    assert_status(run("mkdir empty && cltape suite empty"), 2);
    assert_status(run("cltape suite absent"), 2);
}

Test(suite, an_unreadable_trace_is_an_error_and_the_rest_runs)
{
    make_folder_of_traces();
    run_ok(
        "gzip <s/add.cltape >s/b.cltape && mkdir s/deep s/.hidden && mv s/calls.cltape s/deep && "
        "touch s/.hidden/x.cltape s/._add.cltape s/notes.txt");
    json_t *report = run_suite(2, GOOD);
    assert_text(outcomes(report), "pass error pass");
    assert_contains(text_at(report, "cases.1.message"), "gzip");
    assert_text(text_at(report, "cases.2.trace"), "deep/calls.cltape");
}

Test(suite, bad_options_are_refused_before_anything_runs)
{
    make_folder_of_traces();
    const char *const options[] = {"--shard 0/2",
                                   "--shard 3/2",
                                   "--shard 2",
                                   "-j 0",
                                   "--resume",
                                   "--time-limit soon",
                                   "--junit s/add.cltape",
                                   "--html absent/m.html",
                                   "--db s/add.cltape",
                                   "--expectations absent.ini"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const struct run *refusal = run("cltape suite s %s", options[i]);
        assert_status(refusal, 2);
        assert_text(refusal->out, "");
    }
    run_ok("cltape verify s/add.cltape");
}

Test(suite, text_stays_text_in_xml_and_html)
{
    make_folder_of_traces();
    run_ok("mv s/add.cltape \"s/$(printf '<b>&\"\\001\\377]]>').cltape\"");
    run_suite(1,
              "--on \"$FAULTY,FAULTY_CORRUPT=add,FAULTY_DEVICE_NAME=<script>\" --junit junit.xml "
              "--html matrix.html");
    assert_text(run_ok("xmllint --xpath 'string(//failure/../@name)' junit.xml")->out,
                "<b>&\"\\x1\uFFFD]]>.cltape\n");
    const char *page = read_file("matrix.html");
    assert_contains(page, "&lt;script&gt;");
    assert_lacks(page, "<script");
    assert_lacks(page, "<b>&");
}
