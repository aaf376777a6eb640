#include "tests/wine/wine.h"

#include <signal.h>

WINE_SUITE(processes);

static void check_ending(const char *scenario, int status, const char *ending)
{
    run_ok(RECORD "linked.exe compute");
    long long calls = number_at(trace_info(), "calls");
    assert_status(run("rm " TRACE "; " RECORD "linked.exe %s", scenario), status);
    json_t *info = trace_info();
    assert_text(text_at(info, "ended"), ending);
    assert_number(number_at(info, "calls"), calls);
    cr_assert(flag_at(info, "complete"));
    assert_replays(TRACE);
}

Test(processes, no_way_of_dying_loses_a_call)
{
    check_ending("terminate", 9, "killed with status 9");
    check_ending("fault", 5, "killed with status 0xC0000005 (access violation)");
}

Test(processes, an_exit_among_busy_threads_does_not_hang)
{
    for (int i = 0; i < 5; i++) {
        run_ok("rm -f " TRACE "; " RECORD "loading.exe OpenCL.dll busy_exit");
        assert_text(text_at(trace_info(), "ended"), "exited with status 0");
    }
}

Test(processes, an_exit_that_is_cut_short_is_still_an_exit)
{
    run_ok("PLUGIN_IS_FATAL=1 " RECORD "loading.exe OpenCL.dll busy_exit");
    assert_text(text_at(trace_info(), "ended"), "exited with status 0");
}

Test(processes, the_whole_exit_status_is_passed_on)
{
    check_ending("exit 3", 3, "exited with status 3");
    run_ok("cp \"$WINDOWS_ZIP\"/*.* .");
    write_file("go.bat",
               "@cltape record -- linked.exe exit 70000\r\n@echo status %errorlevel%\r\n");
    assert_contains(run("wine cmd /c go.bat")->out, "status 70000");
    cr_assert(file_exists("linked.cltape"));
}

static json_t *interrupt(const char *scenario)
{
    run("(until [ -e ready ]; do sleep 0.1; done; printf '\\3'; until [ -e ended ]; do sleep 0.1; "
        "done) | "
        "script -qec 'trap : INT; " RECORD "linked.exe %s; touch go ended' /dev/null",
        scenario);
    assert_replays(TRACE);
    json_t *info = trace_info();
    assert_number(number_at(info, "calls"), 20);
    return info;
}

Test(processes, ctrl_c_leaves_a_whole_trace)
{
    cr_assert(flag_at(interrupt("await"), "complete"));
}

Test(processes, ctrl_c_ends_the_recording_of_a_program_that_it_does_not_reach)
{
    cr_assert_not(flag_at(interrupt("await_alone"), "complete"));
}

Test(processes, the_program_outlives_a_killed_cltape)
{
    const char *expected = run_ok("touch go && wine linked.exe await && rm go ready")->out;
    struct run *recording = run_start("exec " RECORD "linked.exe await >out");
    wait_for_file("ready");
    run_ok("until cltape verify " TRACE " | grep -q '20 calls'; do sleep 0.1; done");
    kill(recording->group, SIGKILL);
    run_ok("touch go; until [ $(wc -l <out) = 2 ]; do sleep 0.1; done");
    run_finish(recording);
    assert_text(read_file("out"), expected);
    assert_replays(TRACE);
}

Test(processes, each_child_gets_a_trace)
{
    assert_status(run(RECORD "linked.exe shell 'loading.exe OpenCL.dll exit 4'"), 4);
    assert_replays(TRACE);
    assert_replays("t.2.cltape");
}

Test(processes, a_child_that_outlives_its_launcher_is_recorded)
{
    use_plain_wine();
    struct run *recording = run_start(RECORD "linked.exe launch 'linked.exe await' 2>log");
    run_ok("until grep -q 'waiting for' log; do sleep 0.1; done; touch go");
    assert_status(run_finish(recording), 0);
    assert_number(count_calls("clEnqueueNDRangeKernel"), 4);
    assert_replays(TRACE);
}

Test(processes, arguments_and_input_arrive_as_they_were)
{
    const char *command =
        "linked.exe echo '' 'a b' 'say \"x\"' 'C:\\end\\' 'a \\\\\" b\\' '*' -o -- 'Größe 図'";
    const struct run *recording = run_ok("echo input | " RECORD "%s", command);
    assert_text(recording->out, "[]\n[a b]\n[say \"x\"]\n[C:\\end\\]\n[a \\\\\" "
                                "b\\]\n[*]\n[-o]\n[--]\n[Größe 図]\ninput\n");
    assert_contains(recording->err, "nothing was recorded");
}

Test(processes, paths_have_any_letters_and_nothing_is_left_behind)
{
    run_ok("mkdir 'Program 図' 'Größe 図' 'tmp 図' && mv linked.exe plugin.dll 'Program 図'");
    const char *listing = "find 'Program 図' 'tmp 図' \"$WINDOWS_ZIP\" -printf '%p %s\\n'";
    const char *before = run_ok("%s", listing)->out;
    const struct run *recording =
        run_ok("wine cmd /c set 'TMP=tmp 図' '&&' \"Z:$WINDOWS_ZIP/cltape.exe\" record -o 'Größe "
               "図/é.cltape' -- 'Program 図\\linked.exe' compute 512 '図 \"'");
    assert_contains(recording->err, "wrote Größe 図/é.cltape");
    assert_text(run_ok("%s", listing)->out, before);
    /* Wine gives the user's rights to the group too. */
    assert_matches(run_ok("stat -c %%a 'Größe 図/é.cltape'")->out, "^6[06]0$");
    assert_replays("Größe 図/é.cltape");
    json_t *info = json_of(run_ok(CLTAPE_EXE "info --json 'Größe 図/é.cltape'"));
    assert_text(text_at(info, "command.0"), "Program 図\\linked.exe");
}

Test(processes, bad_input_gets_its_cause)
{
    const char *const mistakes[][2] = {
        {"record -- absent.exe", "cannot run absent.exe"},
        {"record -o absent/t.cltape -- linked.exe compute", "cannot write absent/t.cltape"},
        {"record --sink -- linked.exe", "did you mean --sync"},
        {"replay t.cltape", "need Linux"},
        {"info linked.exe", "not a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        const struct run *refusal = run(CLTAPE_EXE "%s", mistakes[i][0]);
        assert_status(refusal, 2);
        assert_contains(refusal->err, mistakes[i][1]);
    }
}
