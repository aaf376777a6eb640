/* Deep traces: how they are recorded, judged and blessed, and `diff` and `minimize` without --bad.
 */
#include "tests/harness/harness.h"

SUITE(deep);

#define MISCOMPILE "OPENCL_LAYERS=\"$(dirname \"$FAULTY\")/libcltape_miscompile.so\" "
#define GOOD "\"$FAULTY," OTHER_VENDOR "\""

/* The highest bit of a float's mantissa, in a place that is no sample. */
#define WRONG_FLOAT "0:100202:6"

static void record_deep(const char *option, const char *settings, const char *scenario)
{
    run_ok("cltape record %s -o " TRACE " -- " ON_FAULTY "%s stages %s", option, settings,
           scenario);
}

static json_t *assert_names(json_t *report, const char *kernel, int launch)
{
    assert_text(text_at(report, "first.kernel"), kernel);
    assert_number(number_at(report, "first.call"), call_id("clEnqueueNDRangeKernel", launch));
    return report;
}

static json_t *replay_elsewhere(const char *verdict)
{
    return assert_verdict(replay_on_faulty(OTHER_VENDOR), verdict);
}

static void record_rounding_otherwise(const char *option, const char *find, const char *replace,
                                      const char *scenario)
{
    run_ok(MISCOMPILE "MISCOMPILE_FIND='%s' MISCOMPILE_REPLACE='%s' cltape record %s -o " TRACE
                      " -- stages %s",
           find, replace, option, scenario);
}

Test(deep, changes_no_result_and_matches_whatever_new_memory_holds)
{
    static const char *const scenarios[] = {"small", "large"};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        fixture_fill_fresh_memory(0x3d);
        const char *printed = run_ok("stages %s", scenarios[i])->out;
        assert_text(run_ok("cltape record --deep -o " TRACE " -- stages %s", scenarios[i])->out,
                    printed);
        cr_assert(flag_at(trace_info(), "deep"));
        fixture_fill_fresh_memory(0x44);
        json_t *report = replay_elsewhere("match");
        assert_number(number_at(report, "launches_checked"), 3);
        assert_number(number_at(report, "uninitialised_bytes"), 0);
    }
}

Test(deep, names_the_launch_that_the_target_gets_wrong)
{
    record_deep("--deep", "", "small");
    assert_names(assert_verdict(replay_on_faulty("FAULTY_CORRUPT=sharpen:1"), "mismatch"),
                 "sharpen", 2);
    assert_names(assert_verdict(replay_on_faulty("FAULTY_SKIP=spread"), "mismatch"), "spread", 1);
    json_t *report =
        assert_verdict(replay_on_faulty("FAULTY_DROP=clEnqueueCopyBuffer"), "mismatch");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueCopyBuffer", 1));
}

Test(deep, a_sketch_shows_one_wrong_number_and_one_wrong_bit_of_an_integer)
{
    record_deep("--deep", "FAULTY_CORRUPT=sharpen:1:" WRONG_FLOAT, "large");
    json_t *report = assert_names(replay_elsewhere("mismatch"), "sharpen", 2);
    assert_contains(text_at(report, "first.message"), "1 of its 963 tiles");
    assert_number(number_at(report, "first.offset"), 100202 / 272 * 272);

    /* The second launch shifts that bit out, so the program's output is right. */
    record_deep("--deep", "FAULTY_CORRUPT=classify:1:0:100200:0", "integers");
    report = assert_names(replay_elsewhere("mismatch"), "classify", 1);
    assert_contains(text_at(report, "first.message"), "hash");
}

Test(deep, a_sketch_shows_one_wrong_bit_of_a_copied_float)
{
    record_deep("--deep", "FAULTY_CORRUPT=keep:1:0:100200:0", "copied");
    assert_names(replay_elsewhere("mismatch"), "keep", 1);
}

Test(deep, a_tile_with_unwritten_bytes_is_judged_if_new_memory_was_plain)
{
    fixture_fill_fresh_memory(0x55);
    record_deep("--deep", "FAULTY_CORRUPT=pad:1:0:100204:0", "padded");
    fixture_fill_fresh_memory(0x33);
    assert_names(replay_elsewhere("mismatch"), "pad", 1);
    record_deep("--deep", "", "padded");
    fixture_fill_fresh_memory(0x55);
    replay_elsewhere("match");
}

Test(deep, inputs_that_could_not_be_judged_do_not_count_as_the_recorded_ones)
{
    record_deep("--deep", "FAULTY_STALE_MEMORY=1 FAULTY_CORRUPT=pad:1:0:100204:0", "padded");
    fixture_fill_fresh_memory(0x33);
    json_t *report = json_of(run("cltape diff " TRACE " --json --no-check --good " GOOD));
    cr_assert(json_is_null(value_at(assert_names(report, "unpad", 2), "first.inputs_same")));
    assert_contains(text_at(report, "record_command"), "--deep=unpad");
    record_deep("--deep=unpad", "FAULTY_STALE_MEMORY=1 FAULTY_CORRUPT=pad:1:0:100204:0", "padded");
    assert_names(replay_elsewhere("mismatch"), "pad", 1);
}

Test(deep, gives_up_on_a_launch_that_waits_for_the_program)
{
    run_ok("timeout 40 cltape record --deep -o " TRACE " -- stages behind_native_kernel");
    assert_number(count_calls("clEnqueueReadBuffer"), 1);
}

Test(deep, a_sketch_survives_rounding_and_shows_a_small_error_everywhere)
{
    record_rounding_otherwise("--deep", "/ 3.3f", "* (1 / 3.3f) * 1.0000002f", "large");
    cr_assert_gt(number_at(replay_elsewhere("match"), "tolerated_elements"), 0);
    record_rounding_otherwise("--deep", "/ 3.3f", "/ 3.3001f", "large");
    assert_contains(
        text_at(assert_names(replay_elsewhere("mismatch"), "sharpen", 2), "first.message"),
        "among its samples");
}

Test(deep, a_lost_write_to_a_large_object_is_found_with_a_witness)
{
    run_ok("cltape record --deep -o " TRACE " -- stages large");
    assert_names(assert_verdict(replay_on_faulty(OTHER_VENDOR ",FAULTY_SKIP=spread"), "mismatch"),
                 "spread", 1);
}

Test(deep, rounding_does_not_pile_up)
{
    record_rounding_otherwise("--deep", "3.9f *", "3.9000003f *", "chaotic");
    assert_number(number_at(replay_elsewhere("match"), "launches_checked"), 40);
    assert_names(assert_verdict(replay_on_faulty(OTHER_VENDOR ",FAULTY_CORRUPT=scatter:39:0:1:3"),
                                "mismatch"),
                 "scatter", 39);
    assert_names(assert_verdict(replay_on_faulty(OTHER_VENDOR ",FAULTY_CORRUPT=scatter:2:0:1:3"),
                                "mismatch"),
                 "scatter", 2);
}

Test(deep, does_not_wait_behind_a_user_event)
{
    record_deep("--deep", "FAULTY_CORRUPT=scatter:1:0:2:6", "held_back");
    json_t *report = assert_names(replay_elsewhere("mismatch"), "scatter", 1);
    assert_number(number_at(report, "launches_checked"), 0);
}

Test(deep, keeps_the_memory_of_named_kernels_whole)
{
    const struct run *recording =
        run_ok("cltape record --deep='sharpen, nonesuch' -o " TRACE " -- " ON_FAULTY
               "FAULTY_CORRUPT=sharpen:2:0:100201:2 stages large");
    assert_contains(recording->err, "no launch of the kernel 'nonesuch'");
    assert_lacks(recording->err, "'sharpen'");
    json_t *report = json_of(run("cltape diff " TRACE " --json --good " GOOD));
    assert_names(report, "sharpen", 3);
    assert_number(number_at(report, "first.offset"), 100201);
    cr_assert(flag_at(report, "first.inputs_same"));
    cr_assert(json_is_null(value_at(report, "record_command")));
}

Test(deep, minimize_gives_the_launch_with_the_good_result_and_the_recorded_one)
{
    /* The unwritten numbers are then huge, which must not loosen the exported check. */
    fixture_fill_fresh_memory(0x55);
    record_deep("--deep", "FAULTY_CORRUPT=sharpen:1:0:43:7", "small");
    const struct run *minimizing =
        run_ok("cltape minimize " TRACE " --json --good " GOOD " -o small.cltape");
    json_t *report = assert_names(json_of(minimizing), "sharpen", 2);
    cr_assert_gt(json_real_value(value_at(report, "first.worst.expected")), 0);
    cr_assert_lt(json_real_value(value_at(report, "first.worst.actual")), 0);

    run_ok("mv small.cltape " TRACE);
    assert_number(count_calls("clEnqueueNDRangeKernel"), 1);
    assert_contains(listed(replay_elsewhere("match"), "notes"), "at offset 40 it had -0.");
    run_ok("cltape export " TRACE " --c program && cd program && cc *.c -lOpenCL -lm && ./a.out");
    assert_contains(read_file("program/main.c"), "gave a wrong result for sharpen");
    assert_text(run_ok("wc -c <program/data/wrong.bin")->out, "4096\n");
    assert_status(run("cd program && " ON_FAULTY "FAULTY_CORRUPT=sharpen:1:0:43:7 ./a.out"), 1);
}

Test(deep, a_plain_trace_gives_the_candidates_and_the_command_for_a_deep_one)
{
    record_deep("", "FAULTY_CORRUPT=sharpen:1:0:2:6", "small");
    const struct run *diff = run("cltape diff " TRACE " --json --good " GOOD);
    assert_status(diff, 1);
    json_t *report = json_of(diff);
    assert_number(length_at(report, "candidates"), 2);
    assert_text(text_at(report, "candidates.1.kernel"), "sharpen");
    assert_number(number_at(report, "candidates.1.launches"), 2);
    assert_status(run("cltape minimize " TRACE " --good " GOOD " -o small.cltape"), 1);
    run_ok("test ! -e small.cltape");

    run_ok(ON_FAULTY "FAULTY_CORRUPT=sharpen:1:0:2:6 %s && mv deep.cltape " TRACE,
           text_at(report, "record_command"));
    assert_names(json_of(run("cltape diff " TRACE " --json --good " GOOD)), "sharpen", 2);
}

Test(deep, diff_finds_nothing_in_a_right_recording)
{
    record_deep("--deep", "", "small");
    json_t *report = json_of(run_ok("cltape diff " TRACE " --json --good " GOOD));
    assert_text(text_at(report, "verdict"), "match");
    assert_contains(text_at(report, "bad.device"), "Portable Computing Language");
}

Test(deep, bless_makes_a_plain_trace_deep)
{
    record_deep("", "FAULTY_CORRUPT=spread", "large");
    run_ok("cltape bless " TRACE " --deep --on pocl.icd -o b.cltape && mv b.cltape " TRACE);
    assert_number(number_at(replay_elsewhere("match"), "launches_checked"), 3);
    assert_names(assert_verdict(replay_on_faulty("FAULTY_SKIP=spread"), "mismatch"), "spread", 1);
    assert_names(
        assert_verdict(replay_on_faulty("FAULTY_CORRUPT=sharpen:1:" WRONG_FLOAT), "mismatch"),
        "sharpen", 2);
}

Test(deep, blames_no_driver_for_a_program_that_reads_new_memory)
{
    fixture_fill_fresh_memory(0x55);
    run_ok("cltape record --deep -o " TRACE " -- fresh_memory stale_scratch");
    fixture_fill_fresh_memory(0x33);
    replay_elsewhere("match");
}

Test(deep, follows_shared_memory_callbacks_and_threads)
{
    static const char *const programs[] = {"shared_memory fine_between_launches",
                                           "concurrency commands_from_callback",
                                           "concurrency read_released_by_thread"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        run_ok("timeout 60 cltape record --deep -o " TRACE " -- %s", programs[i]);
        assert_verdict(replay_on_pocl(), "match");
    }
    run_ok("cltape record --deep -o " TRACE " -- shared_memory coarse_mapped");
    assert_names(assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment:1"), "mismatch"),
                 "increment", 1);
}
