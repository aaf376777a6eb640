/* Each process that uses OpenCL gets one whole trace, and no other process gets any. */
#include "tests/programs/checks.h"

SUITE(processes);

static void check_traces(const char *expected)
{
    const char *found = run_ok("ls -A | grep -v '^daemon\\|^go$' | LC_ALL=C sort | xargs")->out;
    assert_text(found, text("%s\n", expected));
    g_auto(GStrv) traces = g_strsplit(expected, " ", 0);
    for (char **trace = traces; *trace; trace++) {
        cr_assert(flag_at(json_of(run_ok("cltape info %s --json", *trace)), "complete"));
        assert_number(number_at(check_match(*trace), "outputs_checked"), 1);
        check_wrong_bytes(*trace, "FAULTY_CORRUPT=increment");
    }
}

#define ONE "t.cltape"
#define TWO "t.2.cltape t.cltape"
#define THREE "t.2.cltape t.3.cltape t.cltape"
#define ALONE "process_tree alone"

#define PROCESSES(name, command, traces) \
    Test(processes, name)                \
    {                                    \
        record_unchanged(command);       \
        check_traces(traces);            \
    }
#define TREE(name, traces) PROCESSES(name, "process_tree " #name, traces)

TREE(fork_then_both_work, TWO)
TREE(fork_idle_child, ONE)
TREE(fork_and_exec, TWO)
TREE(spawn, TWO)
TREE(exec_after_work, TWO)
TREE(descriptors_closed, ONE)
TREE(descriptors_closed_midway, ONE)
PROCESSES(nested_wrappers, "sh -c 'date >/dev/null; nice env A=1 sh -c \"exec " ALONE "\"'", ONE)
PROCESSES(one_after_another, "sh -c '" ALONE "; " ALONE "; " ALONE "'", THREE)
PROCESSES(side_by_side, "sh -c '" ALONE " & " ALONE " & " ALONE "; wait'", THREE)

/* A child may call exit only if its parent had one thread, as it has with PoCL's basic device. */
Test(processes, children_that_skip_the_fork_handlers_can_exit)
{
    g_setenv("POCL_DEVICES", "basic", true);
    record_unchanged("env LSAN_OPTIONS=detect_leaks=0 process_tree raw_children_exit");
    check_traces(ONE);
}

static void check_childs_call_is_apart(const char *command)
{
    record_unchanged(command);
    assert_number(count_calls("clGetPlatformIDs"), 1);
    check_match(TRACE);
    assert_number(number_at(json_of(run_ok("cltape info t.2.cltape --json")), "calls"), 1);
}

Test(processes, a_forked_childs_calls_stay_out_of_its_parents_trace)
{
    check_childs_call_is_apart("process_tree fork_child_asks");
}

Test(processes, a_child_that_skips_the_fork_handlers_stays_out_of_its_parents_trace)
{
    g_setenv("POCL_DEVICES", "basic", true);
    check_childs_call_is_apart("process_tree raw_child_asks");
}

/* With nothing cached, PoCL starts a linker. */
Test(processes, a_drivers_helpers_leave_no_files)
{
    record("env POCL_CACHE_DIR=\"$XDG_CACHE_HOME/empty\" " ALONE);
    check_traces(ONE);
    assert_text(run_ok("ls -A \"$TMPDIR\"")->out, "");
}

Test(processes, a_daemon_is_recorded_after_record_has_returned)
{
    const struct run *recording = try_record("process_tree daemon_outlives_parent");
    assert_status(recording, 0);
    assert_contains(recording->err, "still");
    write_file("go", "");
    wait_for_file("daemon.out");
    assert_text(read_file("daemon.out"), run_ok(ALONE)->out);
    run_ok("until cltape info " TRACE
           " --json | grep -q '\"complete\": *true'; do sleep 0.1; done");
    check_traces(ONE);
}
