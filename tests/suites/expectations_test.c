/* How the expectations file is found, read, applied and updated. */
#include "tests/suites/folder.h"

SUITE(expectations);

Test(expectations, a_failure_is_expected_only_where_and_as_it_is_named)
{
    make_folder_of_traces();
    json_t *report = run_expecting(
        "[add]\ndevice = acme\nexpect = fail\nreason = \"a known one\"\n", 0, GOOD BAD);
    assert_text(outcomes(report), "pass expected-fail pass pass");
    assert_text(text_at(report, "cases.1.reason"), "a known one");
    assert_text(
        outcomes(run_expecting("[add]\ndevice = other\nexpect = fail\nreason = r\n", 1, BAD)),
        "fail pass");
    assert_text(outcomes(run_expecting("[add]\nexpect = crash\nreason = r\n", 1, BAD)),
                "fail pass");
}

Test(expectations, an_unexpected_pass_fails_and_a_flaky_trace_does_not)
{
    make_folder_of_traces();
    assert_text(outcomes(run_expecting("[a*]\nexpect = fail\nreason = r\n", 1, GOOD)),
                "unexpected-pass pass");
    assert_text(outcomes(run_expecting("[a*]\nexpect = flaky\nreason = r\n", 0, GOOD BAD)),
                "pass flaky pass pass");
}

Test(expectations, a_skipped_trace_is_not_run_and_later_entries_win)
{
    make_folder_of_traces();
    assert_text(outcomes(run_expecting("[*]\nexpect = skip\nreason = r\n[calls]\nexpect = pass\n",
                                       0, "--on \"$FAULTY,FAULTY_HANG=clCreateKernel\"")),
                "skip pass");
}

Test(expectations, a_folders_file_is_found_as_people_name_it)
{
    static const char *const names[] = {"Expectations.ini", "EXPECTATIONS.INI",
                                        "expectations.ini.txt", "expectations.ini.ini",
                                        "expectation.ini"};
    make_folder_of_traces();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        write_file(text("s/%s", names[i]), "[add]\nexpect = skip\nreason = r\n");
        assert_text(outcomes(run_suite(0, BAD)), "skip pass");
        run_ok("rm s/%s", names[i]);
    }
    write_file("s/Expectations.ini.txt", "# Ours\n");
    run_suite(0, BAD "--update");
    assert_contains(read_file("s/Expectations.ini.txt"), "expect = mismatch");
    cr_assert_not(file_exists("s/expectations.ini"));

    write_file("s/expectations.ini", "# Theirs\n");
    const struct run *refusal = run("cltape suite s" BAD);
    assert_status(refusal, 2);
    assert_matches(refusal->err, "has both .*Expectations.ini.txt");
}

Test(expectations, a_file_that_is_not_read_is_named)
{
    static const char *const names[] = {"expectations.txt", "expectations (1).ini",
                                        "expections.ini", ".expectations.ini",
                                        "deep/expectations.ini"};
    make_folder_of_traces();
    run_ok("mkdir s/deep && rm s/add.cltape && touch s/expected.txt");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        write_file(text("s/%s", names[i]), "[add]\nexpect = skip\nreason = r\n");
    const char *warnings = run_ok("cltape suite s" GOOD)->err;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_contains(warnings, text("s/%s is not read", names[i]));
    assert_lacks(warnings, "expected.txt");
    assert_lacks(run_ok("cltape suite s --expectations s/expections.ini" GOOD)->err, "not read");
    assert_status(run("ln -s moved.ini s/expectations.ini && cltape suite s" GOOD), 2);
}

Test(expectations, conditions_read_as_people_type_them)
{
    static const char *const conditions[] = {"device = llvmpipe | acme", "target = nvidia | *acme*",
                                             "device = \u201cAcme X100\u201d",
                                             "device = acme // the old one"};
    make_folder_of_traces();
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        const char *entry =
            text("[add]\n%s\nexpect = \u2018skip\u2019 // for now\nreason = r\n", conditions[i]);
        assert_text(outcomes(run_expecting(entry, 0, GOOD BAD)), "pass skip pass pass");
    }
}

Test(expectations, a_failure_names_the_condition_that_kept_an_entry_from_it)
{
    make_folder_of_traces();
    write_file("s/expectations.ini", "[add]\ndevice = acme.\nexpect = skip\nreason = r\n"
                                     "[a*]\ntarget = acme\nexpect = skip\nreason = r\n"
                                     "[*]\ndevice = pthread\ntolerance = 1ulp\n"
                                     "[calls]\ndevice = other\nexpect = skip\nreason = r\n");
    const struct run *failure = run("cltape suite s" GOOD BAD);
    assert_status(failure, 1);
    assert_contains(failure->err, ":1: [add] does not apply to add.cltape: 'device = acme.' does "
                                  "not hold for 'Acme X100'");
    assert_contains(failure->err, ":5: [a*] does not apply to add.cltape: 'target = acme'");
    assert_lacks(failure->err, "[*]");
    assert_lacks(failure->err, "[calls]");
}

Test(expectations, a_tolerance_holds_for_its_trace_alone)
{
    run_ok("mkdir s && cltape record -o s/a.cltape -- pipeline brief && cp s/a.cltape s/b.cltape");
    const char *target = "--on \"$FAULTY,FAULTY_CORRUPT=scale\"";
    assert_text(outcomes(run_expecting("[a]\ntolerance = 1e-3\n", 1, target)), "pass fail");
    assert_text(outcomes(run_expecting("[a]\ntolerance = 1e-9\n", 1, target)), "fail fail");
}

Test(expectations, a_file_reads_as_people_save_it)
{
    make_folder_of_traces();
    json_t *report =
        run_expecting("\xef\xbb\xbf# known\r\n\r\n  [ ./add.cltape ]\r\n\tExpect = \"XFAIL\" \r\n"
                      "  reason: see bug #12; it is old\r\n[gone]\r\nexpect=pass",
                      0, BAD);
    assert_text(text_at(report, "cases.0.reason"), "see bug #12; it is old");
    assert_contains(run("cltape suite s" GOOD)->err, "expectations.ini:6: [gone] names no trace");
}

Test(expectations, a_mistake_is_named_with_its_line)
{
    static const char *const mistakes[][2] = {
        {"[add]\nexpect = fail\n", "needs a reason"},
        {"[add]\nexpect = fial\n", ":2: expect takes"},
        {"[add]\nreason = r\ndevise = x\n", ":3: there is no key 'devise'"},
        {"[add]\ntolerance = some\n", ":2: "},
        {"[add]\nexpect = pass\nexpect = skip\n", ":3: expect is given twice"},
        {"[add]\ndevice = llvmpipe, pthread\n", ":2: bad device"},
        {"[add]\nversion = 3,1\n", ":2: bad version"},
        {"[add]\ntarget = nvidia, amd\n", ":2: target takes"},
        {"[add]\ntolerance = 4\n", ":2: "},
        {"[add]\nexpect = skip\nreason = r\nsymptom = wrong data\n", "has a symptom"},
        {"expect = pass\n", ":1: "},
    };
    make_folder_of_traces();
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        write_file("s/expectations.ini", mistakes[i][0]);
        const struct run *refusal = run("cltape suite s --update");
        assert_status(refusal, 2);
        assert_contains(refusal->err, mistakes[i][1]);
        assert_text(read_file("s/expectations.ini"), mistakes[i][0]);
    }
}

Test(expectations, an_update_adds_failures_and_takes_back_fixed_ones)
{
    const char *own = "# Ours\n[calls]\ntolerance = 1e-5\n";
    make_folder_of_traces();
    run_expecting(own, 0, GOOD BAD "--update");
    const char *updated = read_file("s/expectations.ini");
    cr_assert(g_str_has_prefix(updated, own));
    assert_contains(updated, "device = ^Acme X100$\nexpect = mismatch\nreason = call 19");
    assert_text(outcomes(run_suite(0, GOOD BAD "--update")), "pass expected-fail pass pass");
    assert_text(read_file("s/expectations.ini"), updated);

    const char *fixed = "--on \"$FAULTY,FAULTY_DEVICE_NAME=Acme X100\" --update";
    assert_text(outcomes(run_suite(0, fixed)), "unexpected-pass pass");
    assert_text(read_file("s/expectations.ini"), own);
}

Test(expectations, an_update_tells_apart_targets_with_one_device)
{
    const char *targets = GOOD "--on \"$FAULTY,FAULTY_CORRUPT=add\"";
    make_folder_of_traces();
    run_ok("mv s/add.cltape 's/a [1] *;#.cltape'");
    run_suite(0, text("%s --update", targets));
    assert_text(outcomes(run_suite(0, targets)), "pass expected-fail pass pass");
}

Test(expectations, an_update_names_a_device_whatever_signs_its_name_has)
{
    const char *target = "--on \"$FAULTY\"";
    make_folder_of_traces();
    g_setenv("FAULTY_CORRUPT", "add", true);
    g_setenv("FAULTY_DEVICE_NAME", "Acme\u2122 X1 (LLVM 15, 256 bits) // #2", true);
    run_suite(0, text("%s --update", target));
    assert_text(outcomes(run_suite(0, target)), "expected-fail pass");
}

Test(expectations, an_update_keeps_the_users_reason_and_line_ends)
{
    make_folder_of_traces();
    run_suite(0, BAD "--update");
    run_ok(
        "sed -i 's/^reason.*/reason = Our bug 12/; s/mismatch/hang/; s/$/\\r/' s/expectations.ini");
    run_suite(0, BAD "--update");
    assert_contains(read_file("s/expectations.ini"),
                    "expect = mismatch\r\nreason = Our bug 12\r\n");
}

Test(expectations, shards_update_at_once)
{
    make_folder_of_traces();
    run_ok("cp s/add.cltape s/again.cltape; for i in 1 2; do cltape suite s" BAD
           "--update --shard $i/2 & done; wait");
    assert_text(outcomes(run_suite(0, BAD)), "expected-fail expected-fail pass");
}

Test(expectations, a_condition_on_the_headings_line_is_not_dropped)
{
    make_folder_of_traces();
    write_file("s/expectations.ini", "[add] device = nvidia\nexpect = flaky\nreason = r\n");
    assert_contains(run("cltape suite s")->err, "ini:1: 'device = nvidia' follows the heading");
}
