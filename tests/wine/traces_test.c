#include "tests/harness/faults.h"
#include "tests/wine/wine.h"

WINE_SUITE(traces);

Test(traces, both_systems_read_a_trace_alike)
{
    run_ok(CLTAPE_EXE "record --sync -o " TRACE " -- linked.exe compute");
    assert_text(run_ok(CLTAPE_EXE "info --json " TRACE)->out,
                run_ok("cltape info --json --no-quirks " TRACE)->out);
    assert_text(run("cd \"$SOURCES\"/../traces/format-1 && " CLTAPE_EXE "verify *.cltape")->out,
                run("cd \"$SOURCES\"/../traces/format-1 && cltape verify *.cltape")->out);
    assert_status(run(CLTAPE_EXE "verify " TRACE), 0);
    assert_status(run("head -c -40 " TRACE " >cut && " CLTAPE_EXE "verify cut"), 1);
    assert_status(run("printf xyz | dd of=" TRACE " bs=1 seek=500 conv=notrunc && " CLTAPE_EXE
                      "verify " TRACE),
                  2);
}

Test(traces, a_portable_trace_has_the_true_device)
{
    const struct run *recording =
        run_ok(CLTAPE_EXE "record -o " TRACE " --portable linked.exe describe");
    assert_matches(recording->out, "^Generic: 256 items");
    assert_lacks(run_ok("wine linked.exe describe")->out, "Generic");
    cr_assert(flag_at(trace_info(), "portable"));
    assert_lacks(listed(trace_info(), "devices"), "Generic");
    assert_verdict(replay_on_pocl(), "match");

    const struct run *refusal = run(CLTAPE_EXE "record --portable=gpu linked.exe describe");
    assert_status(refusal, 2);
    assert_contains(refusal->err, "needs Linux");
}

Test(traces, a_deep_trace_names_the_wrong_kernel_without_its_driver)
{
    run_ok(ON_FAULTY "FAULTY_CORRUPT=increment:1:0:70001:0 " CLTAPE_EXE "record --deep -o " TRACE
                     " -- linked.exe compute 131072");
    json_t *report =
        json_of(run_ok("cltape minimize " TRACE " --json --good " RUSTICL " -o small.cltape"));
    assert_text(text_at(report, "first.kernel"), "increment");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueNDRangeKernel", 1));
    assert_verdict(run("cltape replay --json small.cltape --on pocl.icd"), "match");
    assert_verdict(
        run("cltape replay --json small.cltape --on \"$FAULTY,FAULTY_CORRUPT=increment\""),
        "mismatch");
}

Test(traces, a_flight_recording_keeps_a_part)
{
    run_ok(CLTAPE_EXE "record --last 100K -o " TRACE " -- linked.exe compute 131072");
    assert_contains(run_ok(CLTAPE_EXE "info " TRACE)->out, "on request, with --last");
    assert_text(run_ok("ls " TRACE "*")->out, TRACE "\n");
    assert_verdict(replay_on_pocl(), "match");

    run_ok(CLTAPE_EXE "record --start-after 1 -o " TRACE " -- linked.exe compute");
    assert_number(count_calls("clEnqueueNDRangeKernel"), 1);
    assert_replays(TRACE);
}

/* Wine gives a program a console only in a terminal. */
Test(traces, enter_ends_a_pause)
{
    run_ok("(until [ -e ready ]; do sleep 0.05; done; printf '\\r';"
           " until grep -q ': recording' said; do sleep 0.05; done; sleep 1; touch go;"
           " until [ -e ended ]; do sleep 0.05; done) | script -qec '" CLTAPE_EXE
           "record --paused -o " TRACE " -- linked.exe await 2>said; touch ended' /dev/null");
    assert_number(count_calls("clEnqueueNDRangeKernel"), 2);
    assert_replays(TRACE);
}

Test(traces, rules_see_the_recorded_system)
{
    write_file("rules.ini", "[here]\nos = Windows\nwarn = w\nreason = r\nsource = s\n"
                            "[there]\nrecorded_os = Windows\nwarn = w\nreason = r\nsource = s\n");
    run_ok(RECORD "linked.exe compute");
    assert_matches(run_ok("cltape info --quirks rules.ini " TRACE)->out,
                   "(?s)Quirk +here.*Quirk +there");
    const char *rules =
        listed(assert_verdict(replay_with("--quirks rules.ini"), "match"), "quirks");
    assert_contains(rules, "\"there\"");
    assert_lacks(rules, "\"here\"");

    record("everyday two_kernels");
    assert_lacks(listed(assert_verdict(replay_with("--quirks rules.ini"), "match"), "quirks"),
                 "\"there\"");
}

/* The compiler behind Wine is a Linux one. To it a Windows path is a file's name, so links of those
 * names make it find what a Windows compiler would. */
static void record_build(const char *source, const char *options, const char *links)
{
    write_file("main.cl", text("%s\r\nkernel void increment(global uchar *data) { "
                               "data[get_global_id(0)] += STEP; }\r\n",
                               source));
    run_ok("ln -s \"$PWD\"/drive \"$WINEPREFIX/drive_c/$FOLDER\" && %s", links);
    const struct run *recording = run(RECORD "linked.exe build main.cl \"%s\"", options);
    assert_status(recording, 0);
    assert_lacks(recording->err, "cltape: warning");
    assert_text(recording->out, run_ok("wine linked.exe compute")->out);
    run_ok("rm -r drive \"$WINEPREFIX/drive_c/$FOLDER\"");
    g_unsetenv("FAULTY_DRIVER_VERSION");
    assert_replays(TRACE);
}

/* $FOLDER is the name on C: of the test's folder `drive`. */
static const char *make_drive(void)
{
    g_autofree char *name = g_uuid_string_random();
    g_setenv("FOLDER", text("K%.8s", name), true);
    run_ok("mkdir -p drive/Sub");
    write_file("drive/Common.h", "#pragma once\r\nconstant int one = \\\r\n 1;\r\n");
    write_file("drive/Sub/common.h", "#define TWO 2\r\n");
    write_file(
        "drive/Sub/Step.h",
        "#include \"common.h\"\r\n#include \"..\\COMMON.H\"\r\n#define STEP (TWO - one)\r\n");
    return g_getenv("FOLDER");
}

Test(traces, includes_by_drive_backslash_and_any_case_replay)
{
    make_drive();
    record_build(
        "#include <common.H>\r\n#include \"sub\\STEP.h\"", "-I C:\\\\$FOLDER\\\\ -DUNUSED",
        "d=\"C:\\\\$FOLDER\\\\\" && mkdir \"$d\" && ln -s ../drive/Common.h \"$d/common.H\" && "
        "ln -s ../drive/Common.h \"$d/..\\\\COMMON.H\" && ln -s ../drive/Sub/common.h \"$d\" && "
        "ln -s ../drive/Sub/Step.h \"$d/sub\\\\STEP.h\"");
    assert_contains(listed(trace_info(), "included_paths"),
                    text("\"/C:/%s/sub/STEP.h\"", g_getenv("FOLDER")));
    export_and_compile(TRACE, "");
    assert_status(run_exported(""), 0);
    assert_status(run_exported("FAULTY_CORRUPT=increment"), 1);
}

Test(traces, absolute_includes_in_sources_and_macros_replay)
{
    const char *folder = make_drive();
    record_build(
        text("#define TEXT(x) #x\r\n#define PATH(x) TEXT(x)\r\n#include \"c:\\%s\\Common.h\"\r\n"
             "#include PATH(HOME/Sub/common.h)\r\n#define STEP (TWO - one)",
             folder),
        "-I . -DHOME=C:/$FOLDER",
        "ln -s drive/Common.h \"c:\\\\$FOLDER\\\\Common.h\" && mkdir C: && ln -s ../drive "
        "C:/$FOLDER");
}

/* PoCL 3.1 ignores a quoted folder. A rule makes up for that, on any driver but the recorded one.
 */
Test(traces, a_quoted_folder_with_spaces_replays)
{
    make_drive();
    run_ok("mkdir -p 'drive/Program Files/sub' && echo '#define STEP 1' >'drive/Program "
           "Files/sub/step.h'");
    g_setenv("OCL_ICD_VENDORS", g_getenv("FAULTY"), true);
    g_setenv("FAULTY_DRIVER_VERSION", "3.0", true);
    record_build("#include \"sub\\step.h\"", "-I\\\"C:\\\\$FOLDER\\\\Program Files\\\\\\\"",
                 "ln -s 'drive/Program Files/sub/step.h' 'sub\\step.h'");
}
