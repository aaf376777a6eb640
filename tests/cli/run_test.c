/* `cltape run`, and `record` with the same options. Each sample checks its own results. */
#include "tests/harness/harness.h"

SUITE(run);

#define RULED "cltape run --quirks rules.ini "
#define SPOILT(kernel) ON_FAULTY "FAULTY_CORRUPT=" kernel " "

static void write_rule(const char *lines)
{
    write_file("rules.ini", text("[mine]\nreason = It is broken\nsource = a test\n%s\n", lines));
}

/* The program must fail as it is, and pass under the rule. Returns what it then printed as errors.
 */
static const char *check_cure(const char *driver, const char *options, const char *program)
{
    assert_status(run("%s cltape run -- %s", driver, program), 1);
    const char *said = run_ok("%s " RULED "%s -- %s", driver, options, program)->err;
    assert_contains(said, "cltape: rule mine: ");
    assert_lacks(strstr(said, "rule mine: ") + 1, "rule mine: ");
    return said;
}

Test(run, passes_on_the_programs_streams_and_status)
{
    const struct run *finished = run("echo in | cltape run -- sh -c 'cat; echo err >&2; exit 7'");
    assert_status(finished, 7);
    assert_text(finished->out, "in\n");
    assert_text(finished->err, "err\n");
    assert_text(run_ok("cltape run -- everyday two_kernels")->err, "");
    cr_assert_str_eq(run_ok("ls -A \"$TMPDIR\"")->out, "");
}

Test(run, refuses_bad_input_before_the_program_starts)
{
    write_rule("add_option = -g");
    const char *const cases[][2] = {{"--quirks rules.ini -- touch ran", "rules.ini:4"},
                                    {"--quirks none.ini -- touch ran", "none.ini"},
                                    {"--fallback none.icd -- touch ran", "none.icd"},
                                    {"-- ./missing", "cannot run ./missing"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct run *refused = run("cltape run %s", cases[i][0]);
        assert_status(refused, 2);
        assert_contains(refused->err, cases[i][1]);
    }
    cr_assert_not(file_exists("ran"));
}

Test(run, applies_the_shipped_rules_that_were_reproduced)
{
    run_ok("mkdir 'my headers' && echo '#define STEP 1' >'my headers/step.h'");
    write_file("k.cl", "#include \"step.h\"\nkernel void increment(global uchar *b) { "
                       "b[get_global_id(0)] += STEP; }");
    const char *program = "program_kinds from_file k.cl \"-I\\\"$PWD/my headers\\\"\"";
    assert_status(run("%s", program), 1);
    assert_contains(run_ok("cltape run -- %s", program)->err, "rule pocl-quoted-include");
    assert_text(
        run_ok(ON_FAULTY "FAULTY_DEVICE_NAME=Mali-T628 cltape run -- everyday two_kernels")->err,
        "");
}

Test(run, applies_a_rule_once_by_either_way_in)
{
    write_file("k.cl", "kernel void increment(global uchar *b) { b[get_global_id(0)] += 3; }");
    write_rule("kernel = incr*\nreplace_source = += => += -2 +");
    const char *program = "program_kinds from_file k.cl ''";
    check_cure("", "", program);
    run_ok(RULED "-- env -u LD_LIBRARY_PATH %s", program);
    run_ok(RULED "-- env -C / program_kinds from_file \"$PWD/k.cl\" ''");
    run_ok("OPENCL_LAYERS=\"$PREFIX/lib/cltape/libcltape_quirks.so\" CLTAPE_QUIRKS=rules.ini %s",
           program);
}

Test(run, tells_why_a_rule_had_no_effect)
{
    const char *const cases[][2] = {
        {"vendor = Acme\nadd_options = -w", "'vendor = Acme' does not hold"},
        {"kernel = blur\nadd_options = -w", "no such kernel"},
        {"kernel = add\nfallback = yes", "name one with --fallback"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_rule(cases[i][0]);
        assert_contains(run_ok(RULED "-- everyday two_kernels")->err, cases[i][1]);
    }
}

Test(run, finds_a_kernel_that_a_macro_declares)
{
    write_rule("kernel = increment\nadd_options = -DSTEP=1");
    check_cure("", "", "ruled declared_by_macro");
    run_ok("cltape run --build-options=-DSTEP=1 -- ruled declared_by_macro");
    write_rule("kernel = increment\nprepend_source = #define STEP 1");
    assert_contains(run(RULED "-- ruled declared_by_macro")->err, "comes too late");
}

Test(run, lets_no_cached_binary_escape)
{
    run_ok("program_kinds cached_binary");
    write_rule("kernel = blur\nreplace_source = += 1 => += 2");
    run_ok(RULED "-- program_kinds cached_binary_or_nothing");
    assert_contains(run_ok(RULED "-- ruled print_abilities")->out, " rules-");
    assert_lacks(run_ok("cltape run -- ruled print_abilities")->out, " rules-");
    write_rule("kernel = increment\nreplace_source = += 1 => += 2");
    assert_status(run(RULED "-- program_kinds cached_binary_or_nothing"), 1);
    assert_contains(run_ok(RULED "-- program_kinds cached_binary_or_nothing")->err,
                    "not applied to a binary");
    for (int runs = 0; runs < 2; runs++)
        assert_contains(run("%s" RULED "-- program_kinds cached_binary",
                            runs ? "" : "rm -r \"$XDG_CACHE_HOME/cltape/refused\"; ")
                            ->err,
                        "the source of a program is patched");
}

Test(run, shows_limits_and_extensions)
{
    write_rule("max_work_group_size = 8\nlocal_mem_size = 1K\nremove_extensions = "
               "cl_khr_fp64\nadd_extensions = cl_new");
    assert_contains(run_ok("cltape run -- ruled print_abilities")->out, "doubles 1 1 1, new 0 0");
    assert_contains(run_ok(RULED "-- ruled print_abilities")->out,
                    "group 8 8, local 1024, doubles 0 0 0, new 1 1");
    assert_matches(run_ok("cltape run --portable -- ruled print_abilities")->out,
                   "^group 256 256.*Generic$");
    run_ok("cltape record --quirks rules.ini -o " TRACE " -- ruled print_abilities");
    assert_contains(listed(assert_verdict(replay_on_pocl(), "match"), "notes"), "rule mine");
    assert_number(count_calls("clGetPlatformInfo"), 0);
}

Test(run, clears_flags_flushes_and_substitutes)
{
    write_rule("clear_mem_flags = CL_MEM_USE_HOST_PTR\nclear_queue_flags = "
               "CL_QUEUE_PROFILING_ENABLE\nflush_every = 1");
    run_ok("cltape record --quirks rules.ini -o " TRACE " -- ruled flagged");
    const char *calls = run_ok("cltape dump " TRACE)->out;
    assert_lacks(calls, "USE_HOST_PTR");
    assert_lacks(calls, "PROFILING_ENABLE");
    assert_number(count_calls("clFlush"), 2);
    write_rule("finish_every = 1");
    assert_contains(run_ok(RULED "-- concurrency commands_from_callback")->err,
                    "is flushed after a launch");
    write_rule("substitute = clEnqueueFillBuffer clCreateCommandBufferKHR\n");
    check_cure(ON_FAULTY "FAULTY_DROP=clEnqueueFillBuffer", "", "buffer_transfers fill");
    run_ok("cltape record --quirks rules.ini -o " TRACE " -- command_buffers launch_copy_fill");
    assert_number(count_calls("clCreateCommandBufferKHR"), 0);
}

Test(run, moves_a_kernel_with_events_queues_and_threads)
{
    write_rule("kernel = add\nfallback = yes");
    check_cure(SPOILT("add:2"), "--fallback pocl.icd", "ruled held_back");
    check_cure(SPOILT("add:5"), "--fallback pocl.icd", "ruled one_queue");
    write_rule("kernel = increment\nfallback = yes");
    const char *const programs[] = {"concurrency commands_from_callback",
                                    "program_kinds binary_round_trip",
                                    "program_kinds compile_and_link"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
        check_cure(SPOILT("increment:1"), "--fallback pocl.icd", programs[i]);
    write_rule("kernel = *\nfallback = yes");
    check_cure(SPOILT("invert"), "--fallback pocl.icd", "image_transfers create");
    assert_contains(
        run_ok(ON_FAULTY RULED "--fallback pocl.icd -- shared_memory coarse_linked_list")->err,
        "so it runs on its own device");
}

Test(run, records_what_the_rules_made_of_the_calls)
{
    write_file("k.cl", "kernel void increment(global uchar *b) { b[get_global_id(0)] += 3; }");
    write_rule("replace_source = += => += -2 +");
    run_ok("cltape record --quirks rules.ini -o " TRACE " -- program_kinds from_file k.cl ''");
    assert_contains(run_ok("cltape info " TRACE)->out, "recorded under rule mine: It is broken");
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_with("--quirks rules.ini"), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment"), "mismatch");

    write_rule("kernel = add\nfallback = yes");
    run_ok(SPOILT("add") "cltape record --quirks rules.ini --fallback pocl.icd -o " TRACE
                         " -- ruled held_back");
    assert_verdict(replay_on_faulty_with("FAULTY_CORRUPT=add", "--fallback pocl.icd"), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=add"), "mismatch");
}

/* The layer may be on for all programs, and would hide the fault that a replay is to show. */
Test(run, leaves_replays_alone)
{
    record("program_kinds binary_round_trip");
    write_rule("replace_source = += 1 => += 2");
    assert_verdict(run("CLTAPE_DRIVER_ENV=CLTAPE_QUIRKS " RULED "-- cltape replay --json " TRACE),
                   "match");
}
