/* --ignore-kernel in replay and suite, and ignore_kernel in expectations. */
#include "tests/suites/folder.h"

SUITE(ignored_kernels);

Test(ignored_kernels, a_replay_excuses_only_the_named_kernels)
{
    const char *fault = "FAULTY_CORRUPT=add";
    record("everyday two_kernels");
    assert_verdict(replay_on_faulty_with(fault, "--ignore-kernel add"), "match");
    assert_verdict(replay_on_faulty_with(fault, "--ignore-kernel square,add"), "match");
    assert_verdict(replay_on_faulty_with(fault, "--ignore-kernel square"), "mismatch");

    const struct run *refusal = replay_with("--ignore-kernel ad");
    assert_status(refusal, 2);
    assert_contains(refusal->err, "no kernel 'ad'");
    assert_status(replay_with("--ignore-kernel ''"), 2);
}

Test(ignored_kernels, a_suite_says_what_was_left_out_and_resumes_only_with_the_same_names)
{
    make_folder_of_traces();
    json_t *report = run_suite(0, BAD "--db r.db --ignore-kernel add");
    assert_text(outcomes(report), "pass pass");
    assert_contains(listed(report, "cases.0.left_out"), "ignored");
    report = run_suite(1, BAD "--db r.db --resume --ignore-kernel ad");
    assert_text(outcomes(report), "fail pass");
    assert_contains(listed(report, "cases.0.report.notes"), "no kernel 'ad'");
}

Test(ignored_kernels, entries_add_up_where_they_apply)
{
    make_folder_of_traces();
    const char *both = "[*]\nIgnore-Kernels = \"blur\", \"add\"\n[add]\nignore_kernel = square\n";
    assert_text(outcomes(run_expecting(both, 0, BAD)), "pass pass");
    assert_text(outcomes(run_expecting("[add]\ndevice = other\nignore_kernel = add\n", 1, BAD)),
                "fail pass");
    write_file("s/expectations.ini", "[add]\nignore_kernel =\n");
    assert_status(run("cltape suite s" BAD), 2);
}
