/* The loader layer and the stand-in libOpenCL: each is enough, and both record a call once. */
#include "tests/harness/harness.h"

SUITE(ways_in);

#define BOTH ""
#define LAYER_ALONE "env -u LD_LIBRARY_PATH "
#define STAND_IN_ALONE "env -u OPENCL_LAYERS "
#define NEITHER "env -u LD_LIBRARY_PATH -u OPENCL_LAYERS "

#define LINKED "everyday three_calls"
#define THE_THREE_CALLS "clGetPlatformIDs,clGetDeviceIDs,clGetPlatformInfo"

static const char *recorded_functions(void)
{
    return query_text(
        "SELECT group_concat(function) FROM (SELECT function FROM calls ORDER BY id)");
}

static void check_recorded_once(const char *command)
{
    assert_text(record("%s", command)->out, "Portable Computing Language\n");
    assert_text(recorded_functions(), THE_THREE_CALLS);
    cr_assert_not(file_exists("t.2.cltape"));
}

static void check_runs_unrecorded(const char *command)
{
    const struct run *recording = try_record("%s", command);
    assert_status(recording, 0);
    assert_text(recording->out, "Portable Computing Language\n");
    assert_matches(recording->err, "^cltape: nothing was recorded: .+");
    cr_assert_not(file_exists(TRACE));
}

#define EACH_PROGRAM(name, check, way)            \
    Test(ways_in, name##_linked)                  \
    {                                             \
        check(way LINKED);                        \
    }                                             \
    Test(ways_in, name##_dlopen_bare_name)        \
    {                                             \
        check(way "loading once libOpenCL.so");   \
    }                                             \
    Test(ways_in, name##_dlopen_versioned_name)   \
    {                                             \
        check(way "loading once libOpenCL.so.1"); \
    }

EACH_PROGRAM(both, check_recorded_once, BOTH)
EACH_PROGRAM(layer_alone, check_recorded_once, LAYER_ALONE)
EACH_PROGRAM(stand_in_alone, check_recorded_once, STAND_IN_ALONE)
EACH_PROGRAM(neither, check_runs_unrecorded, NEITHER)

Test(ways_in, dlopen_by_full_path)
{
    check_recorded_once("loading once \"$LOADER\"");
}

/* The loader leaks when it is unloaded. */
Test(ways_in, dlclose_and_dlopen_again)
{
    record("env LSAN_OPTIONS=detect_leaks=0 loading twice libOpenCL.so.1");
    assert_text(recorded_functions(), THE_THREE_CALLS "," THE_THREE_CALLS);
}

static const struct run *check_several_loaders(const char *scenario, int further_loaders)
{
    run_ok("for i in $(seq %d); do cp \"$LOADER\" $i.so; done", further_loaders);
    const char *command = text("env LSAN_OPTIONS=detect_leaks=0 FAULTY_PLATFORM_NAME=Acme loading "
                               "%s \"$LOADER\" \"$FAULTY\"",
                               scenario);
    const struct run *recording = record("%s", command);
    assert_contains(recording->out, "Language\nAcme\nPortable");
    assert_text(recording->out, run_ok("%s", command)->out);
    return recording;
}

Test(ways_in, each_of_several_loaders_keeps_its_own_drivers)
{
    assert_lacks(check_several_loaders("loaders_in_turn", 10)->err, "warning");
    assert_number(count_calls("clGetPlatformInfo"), 22);
}

Test(ways_in, a_loader_too_many_works_unrecorded)
{
    assert_contains(check_several_loaders("loaders_at_once", 8)->err, "more OpenCL loaders");
    assert_number(count_calls("clGetPlatformInfo"), 17);
}

Test(ways_in, the_loader_shuts_down_after_the_libraries_that_use_it)
{
    const struct run *recording =
        record("sh -c 'LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$PREFIX/../samples/libraries exec "
               "loading then_plugin libOpenCL.so.1 liblast_call.so'");
    assert_text(recording->out, "the last call gives 0\nthe loader shuts down\n");
    assert_text(recorded_functions(), "clUnloadCompiler");
}

Test(ways_in, a_launcher_that_clears_the_environment)
{
    check_runs_unrecorded("env -i OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=\"$POCL_CACHE_DIR\" "
                          "LSAN_OPTIONS=detect_leaks=0 \"$(command -v everyday)\" three_calls");
}

Test(ways_in, each_gives_the_same_replayable_trace)
{
    const char *const ways[] = {LAYER_ALONE, STAND_IN_ALONE};
    record("everyday two_kernels");
    const char *expected = recorded_functions();
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        record("%s everyday two_kernels", ways[i]);
        assert_text(recorded_functions(), expected);
        assert_verdict(replay_on_pocl(), "match");
        assert_verdict(replay_on_faulty("FAULTY_CORRUPT=add"), "mismatch");
    }
}

Test(ways_in, the_stand_in_forwards_to_the_loader_that_the_program_would_get)
{
    run_ok("mkdir own && cp \"$LOADER\" own/libOpenCL.so.1");
    const struct run *recording =
        run_ok("LD_LIBRARY_PATH=$PWD/own cltape record -o " TRACE " -- env LD_DEBUG=libs " LINKED);
    assert_matches(recording->err, "calling init: .*/own/libOpenCL.so.1");
    assert_text(recorded_functions(), THE_THREE_CALLS);
}

Test(ways_in, a_recording_may_run_inside_another)
{
    run_ok("cltape record -o outer.cltape -- cltape record -o " TRACE " -- " LINKED);
    assert_text(recorded_functions(), THE_THREE_CALLS);
}

Test(ways_in, the_users_own_settings_are_kept)
{
    const struct run *recording = run_ok("LD_LIBRARY_PATH=/users/libraries OPENCL_LAYERS=users.so "
                                         "cltape record -o " TRACE " -- "
                                         "printenv LD_LIBRARY_PATH OPENCL_LAYERS");
    assert_matches(recording->out, "/users/libraries.*\\n.*users\\.so");
}

static void list_exports(const char *library, const char *file)
{
    run_ok("nm -D --defined-only --with-symbol-versions \"%s\" | "
           "awk '$3 ~ /^(cl|OPENCL)/ { print $3 }' | sort > %s",
           library, file);
}

/* A program does not start if a symbol, or a symbol's version, is missing. */
Test(ways_in, the_stand_in_exports_all_that_the_loader_does)
{
    list_exports("$LOADER", "wanted");
    list_exports("$PREFIX/lib/cltape/libcltape_standin.so", "offered");
    assert_contains(read_file("wanted"), "clCreateBuffer@");
    assert_text(run_ok("comm -23 wanted offered")->out, "");
}

Test(ways_in, an_installation_can_be_moved)
{
    run_ok("cp -a \"$PREFIX\" moved && ln -s moved/bin/cltape link");
    assert_contains(
        run_ok("./link record -o " TRACE " -- sh -c 'realpath \"$OPENCL_LAYERS\"'")->out,
        "/moved/lib/cltape/");
    run_ok("./link record -o " TRACE " -- everyday two_kernels");
    assert_verdict(run("./link replay " TRACE " --json --on pocl.icd"), "match");
}
