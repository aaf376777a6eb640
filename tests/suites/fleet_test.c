/* Shards, merging and resuming. */
#include "tests/suites/folder.h"

#include <signal.h>

SUITE(fleet);

Test(fleet, shards_are_even_and_merge_into_the_whole)
{
    make_folder_of_traces();
    run_ok("for i in 1 2 3; do cp s/calls.cltape s/calls$i.cltape; done");
    for (int i = 1; i <= 3; i++) {
        json_t *shard = run_suite(i == 1, text(BAD "--shard %d/3 --db %d.db", i, i));
        assert_number(length_at(shard, "cases"), i < 3 ? 2 : 1);
    }
    const char *whole = outcomes(run_suite(1, BAD "--db whole.db"));
    assert_text(outcomes(merge(1, "3.db 1.db 2.db -o all.db --junit junit.xml")), whole);
    assert_text(run_ok("xmllint --xpath 'count(//testcase)' junit.xml")->out, "5\n");
    assert_text(outcomes(merge(1, "all.db 1.db -o all.db")), whole);
    assert_number(count_rows("all.db", "runs"), 5);
    assert_number(count_rows("all.db", "calls"), count_rows("whole.db", "calls"));
}

Test(fleet, a_missing_shard_is_not_green)
{
    make_folder_of_traces();
    for (int i = 1; i <= 3; i++)
        run_suite(0, text(GOOD "--shard %d/3 --db %d.db", i, i));
    assert_text(text_at(merge(0, "1.db 2.db 3.db"), "result"), "pass");
    assert_contains(text_at(merge(1, "1.db 3.db"), "shortfall"), "1 case was not run");
    assert_status(run("cltape merge 3.db"), 2);
    assert_status(run("cltape merge 1.db 4.db"), 2);
    assert_status(run("cltape merge 1.db s/add.cltape"), 2);
    assert_status(run("cltape merge 1.db -o s/add.cltape"), 2);
    run_ok("cltape verify s/add.cltape");
}

/* In the first run the driver waits for ever for its schedule, which is an empty pipe. */
static void check_resumption(int signal)
{
    const char *command = "cltape suite s --json --db results.db --resume --junit junit.xml "
                          "--on \"$FAULTY,FAULTY_CORRUPT=add," SCHEDULED "\"";
    run_ok("rm -f results.db schedule && mkfifo schedule");
    struct run *first = run_start("exec %s", command);
    run_ok("until sqlite3 -readonly results.db 'SELECT outcome FROM cases' | grep -q pass; do "
           "sleep 0.1; done");
    kill(first->group, signal);
    assert_status(run_finish(first), 128 + signal);
    assert_contains(text_at(merge(1, "results.db"), "shortfall"), "not run");

    run_ok("rm schedule && echo 0 >schedule");
    json_t *report = json_of(run_ok("%s", command));
    assert_text(outcomes(report), "pass pass");
    cr_assert(flag_at(report, "cases.0.resumed") && !flag_at(report, "cases.1.resumed"));
    assert_number(count_rows("results.db", "runs"), 2);
}

Test(fleet, an_interrupted_run_resumes)
{
    make_folder_of_traces();
    run_ok("mv s/add.cltape s/last.cltape");
    check_resumption(SIGTERM);
    check_resumption(SIGKILL);
}

Test(fleet, what_has_changed_runs_again)
{
    const char *options = BAD "--db results.db --resume";
    make_folder_of_traces();
    run_suite(1, options);
    cr_assert(flag_at(run_suite(1, options), "cases.0.resumed"));
    run_ok("cp s/add.cltape s/calls.cltape");
    json_t *report = run_suite(1, options);
    assert_text(outcomes(report), "fail fail");
    cr_assert(flag_at(report, "cases.0.resumed") && !flag_at(report, "cases.1.resumed"));

    write_file("s/expectations.ini", "[add]\nexpect = fail\nreason = r\n");
    assert_text(outcomes(run_suite(1, options)), "expected-fail fail");
    cr_assert_not(flag_at(run_suite(1, text("%s --exact", options)), "cases.1.resumed"));
    g_setenv("FAULTY_DRIVER_VERSION", "99.1", true);
    cr_assert_not(flag_at(run_suite(1, text("%s --exact", options)), "cases.1.resumed"));
}

Test(fleet, a_shard_whose_device_is_dead_is_not_green_and_runs_again)
{
    const char *second = "cltape suite s --on \"$FAULTY\" --shard 2/2 --db 2.db --resume";
    make_folder_of_traces();
    run_suite(0, "--on \"$FAULTY\" --shard 1/2 --db 1.db");
    assert_status(run("FAULTY_CRASH=clCreateContext %s", second), 125);
    assert_text(outcomes(merge(125, "1.db 2.db --junit junit.xml")), "pass no-device");
    assert_lacks(read_file("junit.xml"), "<testsuites name=\"cltape\" tests=\"2\"");
    run_ok("%s", second);
    assert_text(outcomes(merge(0, "1.db 2.db")), "pass pass");
}

Test(fleet, a_target_that_is_missing_shows_in_the_files)
{
    const char *options = "--on acme --db acme.db --junit junit.xml";
    make_folder_of_traces();
    run_suite(0, GOOD "--db good.db --junit junit.xml");
    assert_status(run("cltape suite s %s", options), 2);
    assert_contains(read_file("junit.xml"), "<error");
    merge(2, "good.db acme.db");
    run_ok(ON_FAULTY "FAULTY_DEVICE_NAME=Acme cltape suite s %s", options);
    merge(0, "good.db acme.db");
}

Test(fleet, no_pass_hides_a_failure)
{
    const char *target = "--on \"$FAULTY,FAULTY_CORRUPT=add," SCHEDULED "\"";
    make_folder_of_traces();
    write_file("schedule", "110000000000");
    run_suite(1, text("%s --db bad.db", target));
    run_suite(0, text("%s --db good.db", target));
    assert_text(outcomes(merge(1, "bad.db good.db")), "fail pass");
    assert_text(outcomes(merge(1, "good.db bad.db")), "fail pass");
    run_suite(0, GOOD "--db bad.db");
    merge(1, "bad.db");

    run("cltape replay s/add.cltape" BAD "--db runs.db");
    assert_status(run("cltape merge runs.db --junit junit.xml"), 2);
    run_ok("cltape merge runs.db -o all.db");
}

Test(fleet, a_drivers_setting_is_part_of_a_case)
{
    make_folder_of_traces();
    run_suite(0, GOOD "--db results.db");
    g_setenv("POCL_MAX_PTHREAD_COUNT", "1", true);
    cr_assert_not(flag_at(run_suite(0, GOOD "--db results.db --resume"), "cases.0.resumed"));
    const struct run *smaller =
        run_ok("ulimit -s 4000 && cltape suite s --json --db results.db --resume" GOOD);
    cr_assert_not(flag_at(json_of(smaller), "cases.0.resumed"));
}

Test(fleet, no_file_takes_anothers_place_and_no_folder_is_passed_over)
{
    make_folder_of_traces();
    assert_status(run("cltape suite s --junit s/expectations.ini"), 2);
    assert_status(run("cltape suite s --db file --html ./file"), 2);
    assert_status(run("ln -s nowhere s/share && cltape suite s"), 2);
}

Test(fleet, errors_tells_of_cases_that_met_the_time_limit)
{
    make_folder_of_traces();
    run_suite(1, "--on \"$FAULTY,FAULTY_HANG=clCreateKernel\" --time-limit 2 --db results.db");
    const struct run *errors = run_ok("cltape errors results.db");
    assert_lacks(errors->out, "No call failed");
    assert_contains(errors->err, "time limit");
}

Test(fleet, every_report_names_the_settings_that_differ_from_the_recording)
{
    const char *command =
        "cltape suite s --on pocl.icd,POCL_EXTRA_BUILD_FLAGS=-Dget_global_id=nope "
        "--db all.db --resume --junit junit.xml --html page.html";
    const char *note = "note: the target sets POCL_EXTRA_BUILD_FLAGS=";
    make_folder_of_traces();
    assert_contains(run("%s", command)->out, note);
    assert_contains(read_file("junit.xml"), note);
    assert_contains(read_file("page.html"), note);
    assert_matches(run("%s", command)->out, text("earlier run\\)\n(  .*\n)*  %s", note));
    assert_contains(run("cltape merge all.db -o merged.db")->out, note);
}

Test(fleet, a_changed_header_of_the_users_runs_again)
{
    static const char *const ways[] = {
        GOOD "--quirks include.ini --build-options \"-I $PWD/headers\"",
        GOOD "--quirks absolute.ini --no-sandbox",
        "--quirks include.ini --on \"pocl.icd,POCL_EXTRA_BUILD_FLAGS=-I$PWD/headers\"",
    };
    make_folder_of_traces();
    run_ok("rm s/calls.cltape && mkdir -p headers/inner");
    write_file("headers/outer.h", "#include \"inner/inner.h\"\n");
    write_file("include.ini",
               "[r]\nprepend_source = #include \"outer.h\"\\n\nreason = r\nsource = s\n");
    run_ok("printf '[r]\\nprepend_source = #include \"%%s\"\\\\n\\nreason = r\\nsource = s\\n' "
           "\"$PWD/headers/outer.h\" >absolute.ini");
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const char *options = text("%s --db results.db --resume", ways[i]);
        write_file("headers/inner/inner.h", "\n");
        run_suite(0, options);
        write_file("headers/job.log", options);
        cr_assert(flag_at(run_suite(0, options), "cases.0.resumed"));
        write_file("headers/inner/inner.h", "#define get_global_id(axis) 0\n");
        assert_text(outcomes(run_suite(1, options)), "fail");
    }
}
