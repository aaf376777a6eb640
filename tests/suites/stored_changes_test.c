/* A trace that is blessed with --build-options or --quirks needs neither afterwards. */
#include "tests/harness/faults.h"

SUITE(stored_changes);

#define HEAD "[mine]\nreason = It is broken\nsource = a test\n"
#define VALUE_KERNEL "kernel void compute(global int *out) { out[get_global_id(0)] = VALUE; }"
#define DEFAULT_VALUE "#ifndef VALUE\n#define VALUE 1\n#endif\n" VALUE_KERNEL

/* The blessed trace takes the recorded one's place. */
static json_t *bless_on(const char *target, const char *options)
{
    json_t *report =
        json_of(run_ok("cltape bless " TRACE " --json -o new --on %s %s", target, options));
    run_ok("mv new " TRACE);
    return report;
}

static json_t *bless_by_rule(const char *target, const char *lines)
{
    write_file("rules.ini", text(HEAD "%s\n", lines));
    json_t *report = bless_on(target, "--quirks rules.ini");
    run_ok("rm rules.ini");
    return report;
}

/* This is for the samples' shared kernel. Each work-item keeps to its own byte, so the result is
 * stable. */
#define INCREMENT_TWICE                                                     \
    "prepend_source = #define get_global_id(axis) get_global_id(axis)]++, " \
    "bytes[get_global_id(axis)"

static void assert_corrected(json_t *blessing)
{
    assert_contains(text_at(blessing, "corrected"), "clEnqueueReadBuffer");
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=*"), "mismatch");
}

Test(stored_changes, every_command_shows_and_uses_added_options)
{
    record_kernel("zeroed", DEFAULT_VALUE, "", 1);
    assert_corrected(bless_on("pocl.icd", "--build-options -DVALUE=7"));
    assert_contains(listed(assert_verdict(replay_with("--on " RUSTICL), "match"), "notes"),
                    "-DVALUE=7");
    assert_contains(listed(trace_info(), "changes"), "-DVALUE=7");
    assert_contains(run_ok("cltape info " TRACE)->out, "-DVALUE=7");
    assert_matches(run_ok("cltape dump " TRACE)->out, "clBuildProgram.*-DVALUE=7");
    assert_contains(query_text("SELECT text FROM notes WHERE kind = 'change'"), "-DVALUE=7");
    export_and_compile(TRACE, "");
    assert_status(run_exported(""), 0);
    assert_status(run_exported("FAULTY_CORRUPT=compute"), 1);

    run_ok("cltape extract " TRACE " --call %lld -o cut && mv cut " TRACE, launch_id("compute", 1));
    assert_contains(listed(trace_info(), "changes"), "-DVALUE=7");
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_with("--build-options '-UVALUE -DVALUE=1'"), "mismatch");
}

Test(stored_changes, a_rules_changes_to_options_and_sources_go_into_the_calls)
{
    static const char *const rules[] = {"replace_options = -DVALUE=2 => -DVALUE=7",
                                        "remove_options = -DVALUE*",
                                        "replace_source = = VALUE => = VALUE + VALUE"};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        record_kernel("zeroed", DEFAULT_VALUE, "-DVALUE=2", 1);
        json_t *blessing = bless_by_rule("pocl.icd", rules[i]);
        assert_contains(listed(blessing, "changes"), "rule mine: It is broken");
        assert_corrected(blessing);
    }
    assert_contains(query_text("SELECT source FROM programs"), "= VALUE + VALUE;");
}

Test(stored_changes, a_rule_that_is_given_again_is_not_applied_twice)
{
    const char *doubling = "replace_source = = VALUE => = VALUE + VALUE";
    record_kernel("zeroed", DEFAULT_VALUE, "", 1);
    bless_by_rule("pocl.icd", doubling);
    write_file("rules.ini", text(HEAD "%s\n", doubling));
    assert_lacks(listed(assert_verdict(replay_with("--quirks rules.ini"), "match"), "notes"),
                 "finds no");
    assert_text(listed(bless_by_rule("pocl.icd", doubling), "changes"), "[]");
    write_file("rules.ini", HEAD "replace_source = = VALUE => = 1 + VALUE\n");
    assert_verdict(replay_with("--quirks rules.ini"), "mismatch");
}

Test(stored_changes, a_rule_for_another_device_is_left_out)
{
    record_kernel("zeroed", DEFAULT_VALUE, "", 1);
    assert_text(
        listed(bless_by_rule("pocl.icd", "device = Acme\nadd_options = -DVALUE=7\nflush_every = 1"),
               "changes"),
        "[]");
    assert_lacks(run_ok("cltape dump " TRACE)->out, "-DVALUE");
}

Test(stored_changes, included_files_are_found_after_the_text_has_moved)
{
    run_ok("mkdir headers && echo '#define A 1' >headers/a.h && echo '#define B 2' >b.h");
    g_autofree char *here = g_get_current_dir();
    record_kernel(
        "zeroed",
        text("#include \"a.h\"\n#include \"%s/b.h\"\n#define VALUE (A + B + C)\n" VALUE_KERNEL,
             here),
        text("-DC=4 -I %s/headers", here), 1);
    run_ok("rm -r headers b.h");
    assert_corrected(
        bless_by_rule("pocl.icd", "remove_options = -DC=*\nprepend_source = #define C 8"));
}

Test(stored_changes, a_binary_is_made_anew_from_the_changed_source)
{
    record("program_kinds binary_round_trip");
    assert_corrected(bless_by_rule("pocl.icd", INCREMENT_TWICE));
}

Test(stored_changes, another_action_is_stored_as_a_rule_with_its_conditions)
{
    const char *fault = "FAULTY_DROP=clEnqueueFillBuffer";
    const char *acme = text(OTHER_VENDOR ",%s", fault);
    record("buffer_transfers fill");
    assert_verdict(replay_on_faulty("%s", acme), "mismatch");
    bless_by_rule(faulty(acme), "device = Acme // only that\nsubstitute = clEnqueueFillBuffer");
    assert_contains(listed(assert_verdict(replay_on_faulty("%s", acme), "match"), "adaptations"),
                    "rule mine");
    assert_verdict(replay_on_faulty("%s", fault), "mismatch");
    assert_contains(run_ok("cltape export " TRACE " --c c")->err, "without the rules");

    write_file("rules.ini", HEAD "warn = Off\n");
    assert_verdict(replay_on_faulty_with(acme, "--quirks rules.ini"), "mismatch");
}

Test(stored_changes, a_vendors_option_reaches_only_the_vendor_that_it_was_added_for)
{
    record("everyday two_kernels");
    bless_on(faulty(OTHER_VENDOR), "--build-options -Werror");
    assert_lacks(listed(assert_verdict(replay_on_faulty(OTHER_VENDOR), "match"), "adaptations"),
                 "-Werror");
    assert_contains(listed(assert_verdict(replay_on_pocl(), "match"), "adaptations"),
                    "-Werror is dropped");
}

static void assert_refused(const char *options, const char *cause)
{
    const struct run *refusal = run("cltape bless " TRACE " -o new --on pocl.icd %s", options);
    assert_status(refusal, 1);
    assert_contains(refusal->err, cause);
    cr_assert_not(file_exists("new"));
}

Test(stored_changes, what_cannot_be_stored_is_refused)
{
    record_kernel("zeroed", DEFAULT_VALUE, "", 1);
    assert_refused("--build-options \"-I $PWD\"", "names a file or a folder");

    run_ok("cltape record -o cold -- program_kinds cached_binary");
    record("program_kinds cached_binary");
    write_file("rules.ini", HEAD INCREMENT_TWICE "\n");
    assert_refused("--programs-from cold --quirks rules.ini", "--from-source");
}
