/* Traces that have only a part of a run. A frame of the sample has one launch, and 64 KiB of data.
 */
#include "tests/programs/checks.h"

#include <glib/gstdio.h>
#include <signal.h>

SUITE(flight);

enum {
    LAST = 1 << 20,
    SNAPSHOT = 160 << 10,
};

static const struct run *record_part(const char *options, const char *command)
{
    const struct run *plain = run_ok("%s", command);
    const struct run *recording = run_ok("cltape record -o " TRACE " %s -- %s", options, command);
    assert_text(recording->out, plain->out);
    return recording;
}

static long long size_of_files(void)
{
    return g_ascii_strtoll(run_ok("cat " TRACE "* | wc -c")->out, NULL, 10);
}

static long long count_frames(void)
{
    return query_number("SELECT count(*) FROM launches WHERE kernel = 'blend'");
}

static void check_first_and_last_frame(void)
{
    assert_number(number_at(check_match(TRACE), "uninitialised_bytes"), 0);
    check_wrong_bytes(TRACE, "FAULTY_CORRUPT=blend:1:5");
    check_wrong_bytes(TRACE, text("FAULTY_CORRUPT=blend:%lld:5", count_frames()));
}

Test(flight, last_keeps_the_end_with_only_what_that_uses)
{
    assert_lacks(record_part("--last 1M", "editing plain 100")->err, "warning");
    assert_text(run_ok("ls " TRACE "*")->out, TRACE "\n");
    cr_assert_leq(size_of_files(), LAST + SNAPSHOT);
    cr_assert_geq(size_of_files(), LAST / 3);
    json_t *info = trace_info();
    assert_matches(text_at(info, "cut"),
                   text("^it was cut on request, with --last, and begins after "
                        "launch %lld of",
                        100 - count_frames()));
    assert_text(listed(info, "warnings"), "[]");
    assert_number(count_calls("clCreateKernel"), 1);
    assert_lacks(run_ok("cltape dump " TRACE)->out, "size=1023");
    check_first_and_last_frame();
    assert_text(listed(json_of(run("cltape check --json " TRACE)), "findings"), "[]");
}

Test(flight, a_short_run_stays_whole)
{
    run_ok("cltape record -o " TRACE " --last 1M -- editing plain 10");
    cr_assert(json_is_null(json_object_get(trace_info(), "cut")));
    assert_number(count_frames(), 10);
    assert_text(run_ok("ls " TRACE "*")->out, TRACE "\n");
    check_match(TRACE);
}

Test(flight, a_killed_program_leaves_its_last_call_and_its_drivers_fault)
{
    const char *command = "cltape record -o " TRACE " --last 1M -- editing killed 60";
    assert_status(run(ON_FAULTY "FAULTY_CORRUPT=blend:2:1 %s", command), 128 + SIGKILL);
    assert_verdict(replay_on_pocl(), "match");
    assert_status(run(ON_FAULTY "FAULTY_CORRUPT=blend:59:1 %s", command), 128 + SIGKILL);
    assert_verdict(replay_on_pocl(), "mismatch");
    assert_text(query_text("SELECT function FROM calls ORDER BY id DESC LIMIT 1"), "clFlush");
    assert_contains(run_ok("cltape info " TRACE)->out, "SIGKILL");
}

Test(flight, each_section_replays_alone_while_the_program_runs)
{
    struct run *recording =
        run_start("cltape record -o " TRACE " --last 1M --sync -- editing interrupted 100");
    wait_for_file("waiting");
    cr_assert_leq(size_of_files(), LAST + 2 * SNAPSHOT);
    run_ok("cp " TRACE " current; cp " TRACE ".earlier earlier; rm waiting");
    assert_status(run_finish(recording), 0);
    assert_verdict(run("cltape replay --json current"), "match");
    check_match("earlier");
    check_wrong_bytes("earlier", "FAULTY_CORRUPT=blend:1:5");
}

Test(flight, a_checkpoint_waits_for_other_threads_and_released_queues)
{
    assert_lacks(record_part("--last 1M", "editing with_thread 100")->err, "warning");
    cr_assert_lt(count_frames(), 100);
    check_first_and_last_frame();
}

Test(flight, commands_that_wait_for_a_user_event_are_enqueued_again)
{
    static const char *const options[] = {"--last 1M", "--start-after 40"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        assert_lacks(record_part(options[i], "editing held_back 40")->err, "warning");
        cr_assert_leq(size_of_files(), LAST + SNAPSHOT);
        check_match(TRACE);
        check_wrong_bytes(TRACE, text("FAULTY_CORRUPT=increment:%zu", i + 1));
    }
}

Test(flight, a_queue_that_always_waits_for_a_user_event_is_cut)
{
    static const char *const options[] = {"--last 1M", "--start-after 45"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        assert_lacks(record_part(options[i], "editing staggered 50")->err, "warning");
        cr_assert_leq(size_of_files(), LAST + SNAPSHOT);
        check_match(TRACE);
        check_wrong_bytes(TRACE, "FAULTY_CORRUPT=blend:1:5");
    }
}

Test(flight, a_waiting_command_neither_hides_a_fault_nor_makes_one)
{
    static const char *const scenarios[] = {"launch_on_host_memory", "fill_of_shared_memory",
                                            "failed_launch"};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        record_part("--start-after 3", text("waiting %s", scenarios[i]));
        assert_verdict(replay_with("--repeat 3 --timeout 20"), "match");
        assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:1"), "mismatch");
    }
}

Test(flight, an_out_of_order_queue_that_waits_puts_checkpoints_off)
{
    assert_contains(record_part("--last 1M", "editing held_out_of_order 40")->err, "user event");
    check_match(TRACE);
}

Test(flight, start_after_begins_at_a_launch)
{
    assert_lacks(record_part("--start-after 17", "editing plain 20")->err, "warning");
    assert_number(count_frames(), 4); /* launch 17 was still waiting for its user event */
    assert_contains(run_ok("cltape info " TRACE)->out, "--start-after, and begins after launch 17");
    check_first_and_last_frame();

    const struct run *late = record_part("--start-after 21", "editing plain 20");
    assert_contains(late->err, "was not written");
    cr_assert_not(file_exists(TRACE));
}

static void check_pause(const char *input, const char *start)
{
    struct run *recording =
        run_start("%s cltape record -o " TRACE " --paused -- editing interrupted 8 2>said", input);
    wait_for_file("waiting");
    run_ok("until cltape dump " TRACE " | grep -q clBuildProgram; do sleep 0.05; done");
    assert_verdict(replay_on_pocl(), "unsupported");
    run_ok("%s; until grep -q ': recording' said; do sleep 0.01; done; sleep 0.3; rm waiting",
           start);
    assert_status(run_finish(recording), 0);
    assert_number(count_frames(), 4);
    check_first_and_last_frame();
}

Test(flight, a_signal_ends_the_pause)
{
    check_pause("", "$(grep -o 'kill -USR1 [0-9]*' said)");
}

Test(flight, enter_ends_the_pause)
{
    check_pause("(until [ -e enter ]; do sleep 0.01; done; echo) |", "touch enter");
    assert_text(run_ok("echo words | cltape record -o other --paused -- cat")->out, "words\n");
}

Test(flight, a_state_that_no_snapshot_has_is_no_mismatch)
{
    use_pocl_7_1();
    assert_contains(record_part("--start-after 2", "editing variable 5")->err, "program#1");
    assert_verdict(replay_in_place(), "unsupported");
}

Test(flight, refuses_what_cannot_work)
{
    static const char *const cases[][2] = {
        {"--last 1M --max-size 2M", "only one of them"},
        {"--paused --start-after 3", "only one of them"},
        {"--last much", "takes a size"},
        {"--start-after -3", "number of launches"},
        {"--last 1M -o /dev/stdout", "ordinary file"},
        {"--last 1M -o notes", "notes.earlier"},
    };
    write_file("notes.earlier", "mine");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct run *refusal = run("cltape record %s -- touch ran | cat", cases[i][0]);
        assert_contains(refusal->err, cases[i][1]);
    }
    cr_assert_not(file_exists("ran"));
    assert_text(read_file("notes.earlier"), "mine");
}

Test(flight, a_range_replays_alone)
{
    record("editing plain 12");
    long long first = call_id("clEnqueueNDRangeKernel", 7),
              last = call_id("clEnqueueReadBuffer", 9);
    json_t *report = json_of(
        run_ok("mv " TRACE " whole; cltape extract whole --json --calls %lld-%lld -o " TRACE, first,
               last));
    assert_number(number_at(report, "range.first"), first);
    assert_number(number_at(report, "range.begins_at"), call_id("clEnqueueNDRangeKernel", 1));
    assert_number(count_frames(), 3);
    assert_contains(text_at(trace_info(), "cut"), "on request");
    assert_lacks(run_ok("cltape dump " TRACE)->out, "size=1023");
    check_first_and_last_frame();
    assert_contains(run("cltape extract whole --calls 9999- -o none")->err, "has only");
}

static void check_random_calls(unsigned seed)
{
    record_part("--start-after 3", text("generator %u", seed));
    check_match(TRACE);
    check_wrong_bytes(TRACE, "FAULTY_CORRUPT=seal");
    run_ok("cltape extract " TRACE " --calls %lld- -o part", number_at(trace_info(), "calls") / 2);
    assert_verdict(run("cltape replay --json part"), "match");
}

Test(flight, random_calls_can_be_cut_twice)
{
    check_random_calls(1);
    check_random_calls(4);
}
