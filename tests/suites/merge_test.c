/* A merge joins one run, counts nothing stale, and loses nothing. */
#include "tests/suites/folder.h"

SUITE(merge);

#define FIRST GOOD "--shard 1/2 --db 1.db "
#define SECOND GOOD "--shard 2/2 --db 2.db "
#define COPY " --on ./driver.so "

static void assert_refused(const char *files, const char *property)
{
    const struct run *refusal = run("cltape merge %s -o refused.db --junit refused.xml", files);
    assert_status(refusal, 2);
    assert_matches(refusal->err, text("different runs: they differ in the %s", property));
    cr_assert_not(file_exists("refused.db") || file_exists("refused.xml"));
}

/* Installs as ./driver.so a build of the faulty driver that reports the same names and versions as
 * any other build. */
static void install_driver(const char *build)
{
    run_ok("echo %s >note && objcopy --remove-section .note.gnu.build-id --add-section .build=note "
           "\"$(cat \"$FAULTY\")\" driver.so",
           build);
}

Test(merge, shards_of_different_runs_are_refused)
{
    static const char *const differences[][2] = {
        {SECOND "--exact", "options"},
        {SECOND "--no-quirks", "options"},
        {SECOND "--witness pocl.icd", "options"},
        {SECOND "--run 42", "name of the run"},
        {SECOND "--expectations other.ini", "expectations"},
        {GOOD "--shard 2/3 --db 2.db", "number of shards"},
    };
    make_folder_of_traces();
    write_file("other.ini", "[add]\ntolerance = 0.5\n");
    run_suite(0, FIRST);
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++) {
        run_suite(0, differences[i][0]);
        assert_refused("1.db 2.db", differences[i][1]);
    }
    run_ok("POCL_EXTRA_BUILD_FLAGS=-DX cltape suite s" SECOND);
    assert_refused("2.db 1.db", "value of POCL_EXTRA_BUILD_FLAGS");

    run_ok("cp -r s elsewhere && CUDA_VISIBLE_DEVICES=3 POCL_CACHE_DIR=\"$PWD/cache\" "
           "cltape suite elsewhere -j 2 --time-limit 500" SECOND);
    assert_text(outcomes(merge(0, "1.db 2.db")), "pass pass");
}

Test(merge, shards_of_different_traces_are_refused)
{
    make_folder_of_traces();
    run_suite(0, FIRST);
    run_suite(0, "--on \"$FAULTY\" --db other-target.db");
    run_ok("cltape record -o s/add.cltape -- everyday two_kernels");
    run_suite(0, SECOND);
    assert_refused("1.db 2.db", "traces");
    run_suite(0, FIRST);
    assert_refused("1.db 2.db other-target.db", "traces");
    merge(0, "1.db 2.db");
}

Test(merge, whole_suites_of_different_folders_are_joined)
{
    make_folder_of_traces();
    run_ok("mkdir t && mv s/add.cltape t && cltape suite t --exact --db t.db" GOOD);
    run_suite(0, GOOD "--db s.db");
    assert_text(outcomes(merge(0, "s.db t.db")), "pass pass");
}

Test(merge, suites_of_different_folders_share_a_results_file)
{
    make_folder_of_traces();
    assert_status(run("mkdir t && mv s/add.cltape t && cltape suite t --db all.db" BAD), 1);
    run_suite(0, BAD "--db all.db");
    assert_text(outcomes(merge(1, "all.db")), "fail pass");
    assert_contains(run("cltape suite t --db all.db --resume" BAD)->out, "from the earlier run");

    run_ok("cp s/calls.cltape s/add.cltape");
    run_suite(0, BAD "--db all.db");
    assert_text(outcomes(merge(0, "all.db")), "pass pass");
}

Test(merge, whole_suites_of_two_machines_both_count)
{
    make_folder_of_traces();
    install_driver("one machine");
    run_suite(0, COPY "--db good.db");
    install_driver("another");
    assert_status(run("FAULTY_CORRUPT=add cltape suite s --db bad.db" COPY), 1);
    assert_text(outcomes(merge(1, "good.db bad.db -o all.db")), "fail pass pass pass");
    assert_text(outcomes(merge(1, "all.db")), "fail pass pass pass");
    run_suite(0, COPY "--shard 2/2 --db 2.db");
    assert_refused("good.db 2.db", "");
}

Test(merge, another_build_of_the_driver_is_neither_merged_nor_resumed)
{
    make_folder_of_traces();
    install_driver("old");
    run_suite(0, COPY "--shard 1/2 --db 1.db");
    install_driver("new");
    run_suite(0, COPY "--shard 2/2 --db 2.db");
    assert_refused("1.db 2.db", "driver build");
    cr_assert_not(flag_at(run_suite(0, COPY "--shard 1/2 --db 1.db --resume"), "cases.0.resumed"));
    merge(0, "1.db 2.db");

    install_driver("new");
    cr_assert(flag_at(run_suite(0, COPY "--shard 1/2 --db 1.db --resume"), "cases.0.resumed"));
}

Test(merge, a_result_is_not_resumed_with_another_witness)
{
    const char *options = GOOD "--db r.db --resume --witness ./driver.so";
    make_folder_of_traces();
    install_driver("old");
    run_suite(0, GOOD "--db r.db");
    cr_assert_not(flag_at(run_suite(0, options), "cases.0.resumed"));
    cr_assert(flag_at(run_suite(0, options), "cases.0.resumed"));
    install_driver("new");
    cr_assert_not(flag_at(run_suite(0, options), "cases.0.resumed"));
}

Test(merge, an_earlier_runs_shard_in_a_reused_file_does_not_count)
{
    make_folder_of_traces();
    install_driver("old");
    run_suite(0, COPY "--shard 1/2 --db reused.db");
    install_driver("new");
    run_suite(0, COPY "--shard 2/2 --db reused.db");
    assert_contains(text_at(merge(1, "reused.db"), "shortfall"), "1 case was not run");
    assert_number(count_rows("reused.db", "earlier_cases"), 1);
    run_suite(0, COPY "--shard 1/2 --db reused.db");
    assert_text(outcomes(merge(0, "reused.db")), "pass pass");

    run_suite(0, COPY "--shard 2/2 --db reused.db --run tuesday");
    merge(1, "reused.db");
}

Test(merge, a_shard_that_is_left_over_gives_way_to_a_later_one)
{
    const char *target = "--on \"$FAULTY,FAULTY_CORRUPT=add," SCHEDULED "\"";
    make_folder_of_traces();
    write_file("schedule", "110000000000");
    run_suite(1, text("%s --shard 1/2 --db reused.db", target));
    run_suite(0, text("%s --shard 2/2 --db reused.db", target));
    merge(1, "reused.db");
    run_suite(0, text("%s --shard 1/2 --db 1.db", target));
    assert_text(outcomes(merge(0, "reused.db 1.db")), "pass pass");

    run_suite(0, text("%s --shard 1/2 --db reused.db", target));
    run_suite(0, text("%s --shard 2/2 --db reused.db", target));
    assert_status(
        run("FAULTY_CRASH=clCreateContext cltape suite s %s --shard 1/2 --db 1.db", target), 125);
    assert_text(outcomes(merge(125, "reused.db 1.db")), "no-device pass");
}

Test(merge, the_output_keeps_what_it_had)
{
    make_folder_of_traces();
    run_suite(1, BAD "--db all.db");
    run_suite(0, GOOD "--db good.db");
    assert_text(outcomes(merge(0, "good.db -o all.db")), "pass pass");
    merge(0, "good.db -o all.db");
    assert_text(outcomes(merge(1, "all.db")), "fail pass pass pass");
    assert_number(count_rows("all.db", "earlier_cases"), 0);

    run_suite(0, GOOD "--exact --shard 1/2 --db 1.db");
    assert_contains(run("cltape merge 1.db -o all.db")->err, "all.db had 2 results from another");
    assert_number(count_rows("all.db", "cases"), 3);
    assert_number(count_rows("all.db", "earlier_cases"), 2);
    assert_number(
        count_rows("all.db", "cases c JOIN runs r ON r.id = run AND r.verdict = c.verdict"), 3);
}

Test(merge, a_merge_that_fails_changes_nothing)
{
    make_folder_of_traces();
    run_suite(1, BAD "--db all.db");
    run_suite(0, FIRST);
    run_suite(0, SECOND);
    run_ok("cp all.db before.db && sqlite3 2.db 'DROP TABLE failures'");
    const struct run *failure = run("cltape merge 1.db 2.db -o all.db");
    assert_status(failure, 2);
    assert_contains(failure->err, "cannot merge 2.db");
    run_ok("cmp all.db before.db");
}

Test(merge, no_output_replaces_a_file_of_another_kind)
{
    static const char *const commands[] = {
        "merge r.db --junit r.db",
        "merge r.db --html junit.xml",
        "merge r.db --junit rules.ini",
        "merge r.db -o matrix.html",
        "suite s --html rules.ini",
        "suite s --junit matrix.html",
        "suite s --db rules.ini",
        "suite s --update --expectations rules.ini",
        "suite s --update --expectations r.db",
        "suite s --update --db s/expectations.ini",
    };
    make_folder_of_traces();
    write_file("rules.ini", "[rule]\nwarn = w\nreason = r\nsource = s\n");
    run_suite(0, GOOD "--db r.db --junit junit.xml --html matrix.html");
    const char *sums = run_ok("cksum *.* s/*")->out;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_status(run("cltape %s", commands[i]), 2);
    assert_text(run_ok("cksum *.* s/*")->out, sums);
}

Test(merge, a_file_that_lacks_a_column_is_refused)
{
    const char *const losses[][2] = {{"old.db", "verdict"}, {"new.db", "origin"}};
    run_ok("cp \"$SOURCES\"/suites/results-1/shard-1.db old.db");
    merge(1, "old.db -o new.db");
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++) {
        run_ok("sqlite3 %s 'ALTER TABLE cases RENAME %s TO other'", losses[i][0], losses[i][1]);
        const struct run *refusal = run("cltape merge %s", losses[i][0]);
        assert_status(refusal, 2);
        assert_matches(refusal->err, text("%s: .*no such column: %s", losses[i][0], losses[i][1]));
    }
}

Test(merge, files_of_version_1_open_whole_and_merge)
{
    run_ok("cp \"$SOURCES\"/suites/results-1/*.db .");
    json_t *report = merge(1, "shard-1.db shard-2.db -o all.db");
    assert_text(outcomes(report), "pass pass fail unsupported");
    assert_number(number_at(report, "cases.2.report.first.call"), 11);
    assert_number(count_rows("all.db", "calls"), 84);
    assert_number(count_rows("all.db", "errors"), 3);
    assert_contains(run_ok("cltape errors shard-1.db")->out, "CL_LINK_PROGRAM_FAILURE");
    assert_contains(text_at(merge(1, "shard-2.db"), "shortfall"), "2 cases were not run");
    run_ok("cmp shard-1.db \"$SOURCES/suites/results-1/shard-1.db\"");

    make_folder_of_traces();
    run_suite(0, GOOD "--db shard-1.db");
    assert_text(outcomes(merge(1, "shard-1.db shard-2.db -o shard-2.db")),
                "pass pass pass pass fail unsupported");
    assert_number(count_rows("shard-2.db", "calls WHERE target <> 'pocl.icd'"), 84);
}
