#include "tests/wine/wine.h"

WINE_SUITE(ways_in);

enum {
    CALLS_OF_COMPUTE = 20
};

static void check_recorded(const char *command)
{
    const struct run *plain = run_ok("wine %s", command), *recording = run_ok(RECORD "%s", command);
    assert_text(recording->out, plain->out);
    assert_text(programs_errors(recording), plain->err);
    assert_contains(recording->err, "wrote " TRACE);
    assert_lacks(recording->err, "warning");
    assert_replays(TRACE);
}

Test(ways_in, a_linked_program_is_recorded)
{
    check_recorded("linked.exe compute");
    json_t *info = trace_info();
    assert_number(number_at(info, "calls"), CALLS_OF_COMPUTE);
    assert_text(text_at(info, "ended"), "exited with status 0");
    assert_matches(text_at(info, "system"), "^Windows \\d");
}

Test(ways_in, a_program_that_loads_the_loader_is_recorded)
{
    check_recorded("loading.exe OpenCL.dll compute");
    check_recorded("loading.exe opencl compute");
    check_recorded("loading.exe 'C:\\windows\\system32\\OpenCL.dll' compute");
}

Test(ways_in, redirection_alone_is_enough)
{
    use_plain_wine();
    check_recorded("linked.exe compute");
    check_recorded("loading.exe OpenCL.dll compute");
    check_recorded("loading.exe OpenCL.dll plugin");
}

Test(ways_in, a_programs_libraries_are_recorded)
{
    check_recorded("linked.exe plugin");
    check_recorded("loading.exe OpenCL.dll plugin");
    g_setenv("PLUGIN_IS_EAGER", "1", true);
    check_recorded("loading.exe OpenCL.dll plugin");
}

Test(ways_in, calls_from_before_the_entry_point_give_no_wrong_verdict)
{
    g_setenv("PLUGIN_IS_EAGER", "1", true);
    run_ok(RECORD "linked.exe plugin");
    assert_verdict(replay_on_pocl(), "unsupported");
    bring_own_loader();
    check_recorded("linked.exe plugin");
}

Test(ways_in, with_a_layer_as_well_each_call_is_recorded_once)
{
    bring_own_loader();
    check_recorded("linked.exe compute");
    assert_number(number_at(trace_info(), "calls"), CALLS_OF_COMPUTE);
    check_recorded("loading.exe OpenCL.dll compute");
    assert_number(number_at(trace_info(), "calls"), CALLS_OF_COMPUTE);
}

Test(ways_in, threads_and_bulk_data_are_recorded)
{
    check_recorded("linked.exe threads");
    assert_number(number_at(trace_info(), "threads"), 5);
    check_recorded("linked.exe compute 40000000");
}

Test(ways_in, a_bad_pointer_is_left_to_the_driver)
{
    check_recorded("linked.exe bad_pointer");
}

Test(ways_in, a_system_without_a_loader_has_none_under_record)
{
    run_ok("cp loading.exe alone.exe");
    const char *hide = "WINEDLLOVERRIDES=opencl=n";
    assert_text(run_ok("%s " RECORD "alone.exe OpenCL.dll compute", hide)->out,
                run_ok("%s wine alone.exe OpenCL.dll compute", hide)->out);
    cr_assert_not(file_exists(TRACE));
}

/* The program must run as ever. */
static void check_refusal(const char *functions, const char *command, const char *warning,
                          bool is_recorded)
{
    run_ok("rm -f " TRACE
           "; cp -rn \"$WINDOWS_BUILD/tests/refused\" . && cp -n \"$WINDOWS_ZIP\"/*.dll refused");
    const struct run *recording =
        run_ok("REFUSE=%s wine refused/cltape.exe record -o " TRACE " -- %s", functions, command);
    assert_text(recording->out, run_ok("wine %s", command)->out);
    assert_contains(recording->err, warning);
    cr_assert_eq(file_exists(TRACE), is_recorded, "%s", run_describe(recording));
    if (is_recorded)
        assert_replays(TRACE);
    else
        assert_contains(recording->err, "nothing was recorded");
}

#define NO_THREAD "NtQueueApcThread,CreateRemoteThread"

Test(ways_in, a_helper_thread_loads_what_the_first_one_cannot)
{
    check_refusal("NtQueueApcThread", "linked.exe compute", "a helper thread is tried", true);
    check_refusal("NtQueueApcThread", "loading.exe OpenCL.dll start 'linked.exe compute'",
                  "linked.exe could not load the stand-in", true);
    check_refusal("CreateRemoteThread", "linked.exe compute", "wrote", true);
}

Test(ways_in, without_any_thread_the_layer_remains)
{
    check_refusal(NO_THREAD, "linked.exe compute", "could not be given a helper thread", false);
    check_refusal("WriteProcessMemory", "linked.exe compute", "could not be given the stand-in",
                  false);
    bring_own_loader();
    check_refusal(NO_THREAD, "linked.exe compute", "could not be given a helper thread", true);
    check_refusal("WriteProcessMemory", "linked.exe compute", "could not be given the stand-in",
                  true);
}

Test(ways_in, without_patched_imports_the_stand_in_and_the_layer_remain)
{
    check_refusal("VirtualProtect", "loading.exe OpenCL.dll compute", "system imports redirected",
                  true);
    check_refusal("VirtualProtect", "linked.exe compute", "OpenCL imports redirected", false);
    bring_own_loader();
    check_refusal("VirtualProtect", "linked.exe compute", "OpenCL imports redirected", true);
}

Test(ways_in, without_a_job_the_program_is_recorded)
{
    check_refusal("AssignProcessToJobObject", "linked.exe compute", "wrote", true);
}

Test(ways_in, a_stand_in_that_does_not_load_is_told_of)
{
    run_ok("cp -r \"$WINDOWS_BUILD/tests/refused\" . && echo blocked >refused/cltape_standin.dll");
    check_refusal("", "linked.exe compute", "did not load the stand-in", false);
    bring_own_loader();
    check_refusal("", "linked.exe compute", "did not load the stand-in", true);
}

Test(ways_in, functions_that_are_looked_up_are_the_loaders_and_are_recorded)
{
    for (int i = 0; i < 2; i++, use_plain_wine()) {
        check_recorded("linked.exe look_up");
        assert_number(count_calls("clFinish"), 2);
        check_recorded("loading.exe OpenCL.dll look_up");
        assert_number(count_calls("clFinish"), 2);
    }
}

/* The plugin finishes its queue as each thread ends, and as the process does. */
Test(ways_in, calls_while_threads_and_the_process_end_are_recorded)
{
    check_recorded("linked.exe farewells");
    assert_number(count_calls("clFinish"), 1 + 2 * 40 + 1);
    assert_number(number_at(trace_info(), "threads"), 41);
}

/* The plugin is the first to ask for OpenCL.dll, so it starts before the stand-in opens the loader.
 */
Test(ways_in, the_loader_shuts_down_after_the_libraries_that_use_it)
{
    bring_own_loader();
    run_ok(RECORD "loading.exe kernel32.dll plugin");
    assert_number(count_calls("clFinish"), 2);
    cr_assert_not(file_exists("refused"));
}
