/* A byte that a kernel leaves unwritten is left out of the comparison only if something other than
 * the target confirms it. A program is built with -DBROKEN to imitate a driver that miscompiles
 * it. */
#include "tests/harness/harness.h"

SUITE(uninitialised);

#define KERNEL(right, broken)                                                                    \
    "kernel void compute(global uint *out) { uint i = get_global_id(0);\n#ifdef BROKEN\n" broken \
    "\n#else\n" right "\n#endif\n}"

#define EVERY_OTHER "out[2 * i] = i + 1;"
#define LOSES_TAIL KERNEL(EVERY_OTHER, "if (i < 100) " EVERY_OTHER)
#define BROKEN "--build-options=-DBROKEN"

/* The recording has 0x55 in what it left unwritten, and a replay 0xaa. */
static void record_uninitialised(const char *source)
{
    fixture_fill_fresh_memory(0x55);
    record_kernel("fresh", source, "", 1);
    fixture_fill_fresh_memory(0xaa);
}

/* The faulty driver is then the only one that can be found. PoCL needs its linker. */
static const char *alone(const char *variables, const char *options)
{
    return text("mkdir -p none && ln -sf /usr/bin/ld none && env -u OCL_ICD_VENDORS "
                "OPENCL_VENDOR_PATH=none PATH=$PWD/none "
                "\"$PREFIX/bin/cltape\" replay " TRACE " --json --on \"$FAULTY\",'%s' %s",
                variables, options);
}

static const struct run *replay_alone(const char *variables, const char *options)
{
    return run("%s", alone(variables, options));
}

static void bless(void)
{
    run_ok("cltape bless " TRACE " --on pocl.icd -o blessed.cltape && mv blessed.cltape " TRACE);
}

Test(uninitialised, the_recorded_build_is_its_own_witness_unless_the_sources_change)
{
    record_uninitialised(LOSES_TAIL);
    json_t *report = assert_verdict(replay_on_pocl(), "match");
    assert_number(number_at(report, "uninitialised_bytes"), 8192 - 1024);
    assert_lacks(listed(report, "notes"), "leaves the same bytes");

    report = assert_verdict(replay_with(BROKEN), "mismatch");
    assert_number(number_at(report, "first.offset"), 800);
    assert_number(number_at(report, "first.differing"), 156);
    assert_number(number_at(report, "uninitialised_bytes"), 8192 - 1024);
    assert_contains(listed(report, "notes"), "loses writes");
}

/* The recorded bytes are a float that the tolerance takes for 0, which is what one fill gives. */
Test(uninitialised, unwritten_bytes_do_not_count_as_tolerated_too)
{
    fixture_fill_fresh_memory(0x01);
    record_kernel("fresh", "kernel void compute(global float *out) { out[get_global_id(0)] = 1; }",
                  "", 1);
    fixture_fill_fresh_memory(0x55);
    json_t *report = assert_verdict(replay_with("--on pocl.icd --tolerance abs=1e-6"), "match");
    assert_number(number_at(report, "uninitialised_bytes"), 8192 - 1024);
    assert_number(number_at(report, "tolerated_elements"), 0);
}

Test(uninitialised, a_setting_that_the_recording_lacked_takes_that_right_away_and_is_named)
{
    record_uninitialised(LOSES_TAIL);
    json_t *report =
        assert_verdict(replay_with("--on pocl.icd,POCL_EXTRA_BUILD_FLAGS=-DBROKEN"), "mismatch");
    assert_contains(listed(report, "notes"), "POCL_EXTRA_BUILD_FLAGS=-DBROKEN");
}

Test(uninitialised, without_a_witness_nothing_is_excused_and_the_report_says_how_to_get_one)
{
    record_uninitialised(LOSES_TAIL);
    json_t *report = assert_verdict(replay_alone(OTHER_RELEASE, ""), "unsupported");
    assert_contains(text_at(report, "reason"), "--witness");
    assert_contains(text_at(report, "reason"), "mem#1");
    assert_verdict(replay_alone(OTHER_RELEASE, "--witness libpocl.so.2"), "match");
    assert_verdict(replay_alone(OTHER_RELEASE, BROKEN " --witness libpocl.so.2"), "mismatch");
    assert_status(replay_with("--witness missing.icd"), 2);
}

Test(uninitialised, only_a_witness_of_another_family_confirms)
{
    record_uninitialised(LOSES_TAIL);
    assert_verdict(replay_alone(OTHER_RELEASE, "--witness \"$FAULTY\",FAULTY_DRIVER_VERSION=5"),
                   "unsupported");
    json_t *report = assert_verdict(
        replay_alone(OTHER_RELEASE, "--witness \"$FAULTY\",'" OTHER_VENDOR "'"), "match");
    assert_contains(listed(report, "notes"), "Acme");
}

Test(uninitialised, recorded_zeroes_need_no_witness)
{
    record_uninitialised(
        KERNEL("for (int j = 0; j < 8; j++) out[8 * i + j] = j ? 0 : i;", "out[8 * i] = i;"));
    assert_verdict(replay_alone(OTHER_RELEASE, BROKEN), "match");
    bless();
    assert_verdict(replay_alone(OTHER_RELEASE, BROKEN), "mismatch");
}

Test(uninitialised, a_result_that_wrongly_depends_on_such_memory_never_matches)
{
    record_uninitialised(KERNEL("for (int j = 0; j < 8; j++) out[8 * i + j] = i + 1;",
                                "for (int j = 0; j < 8; j++) out[8 * i + j] += i + 1;"));
    assert_verdict(replay_with(BROKEN), "mismatch");
    json_t *report = assert_verdict(
        run("export POCL_EXTRA_BUILD_FLAGS=-DBROKEN; %s", alone("", "")), "unsupported");
    assert_contains(text_at(report, "reason"), "or the target loses writes");
}

Test(uninitialised, a_program_that_computes_with_such_memory_is_named_and_no_driver_is_blamed)
{
    static const char *const statements[] = {"out[i] += 1;", "out[i] = (int)out[i] < 0;"};
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        record_uninitialised(text(KERNEL("%s", ""), statements[i]));
        json_t *report = assert_verdict(replay_on_pocl(), "unsupported");
        assert_contains(text_at(report, "reason"), "the program computes with uninitialised");
        assert_contains(text_at(report, "reason"), "kernel compute gets mem#1");
    }
}

Test(uninitialised, the_object_is_found_among_others)
{
    record("fresh_memory stale_scratch");
    fixture_fill_fresh_memory(0xaa);
    json_t *report = assert_verdict(replay_on_pocl(), "unsupported");
    assert_contains(text_at(report, "reason"), "kernel add gets mem#3");
    assert_text(text_at(report, "first.kernel"), "copy");
}

Test(uninitialised, a_blessing_knows_what_the_good_device_left_unwritten)
{
    record_uninitialised(LOSES_TAIL);
    bless();
    json_t *report = assert_verdict(replay_alone(OTHER_RELEASE, ""), "match");
    assert_number(number_at(report, "uninitialised_bytes"), 8192 - 1024);
    report = assert_verdict(replay_alone(OTHER_RELEASE, BROKEN), "mismatch");
    assert_number(number_at(report, "first.offset"), 800);
    bless();
    assert_verdict(replay_with(BROKEN), "mismatch");
}

Test(uninitialised, a_blessing_gives_known_contents_to_a_program_that_computes_with_them)
{
    record_uninitialised(KERNEL("out[i] += 1;", "out[i] += 2;"));
    assert_contains(run_ok("cltape bless " TRACE " --on pocl.icd -o b.cltape")->err,
                    "uninitialised");
    run_ok("mv b.cltape " TRACE);
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_with(BROKEN), "mismatch");
}

Test(uninitialised, a_blessing_keeps_what_the_program_never_read)
{
    static const char *const scenarios[] = {"unread_host_memory", "unread_released",
                                            "unread_allocation"};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        record("fresh_memory %s", scenarios[i]);
        bless();
        assert_number(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), 1);
        json_t *report = assert_verdict(replay_on_faulty("FAULTY_CORRUPT=count"), "mismatch");
        assert_text(text_at(report, "first.kernel"), "count");
        assert_contains(text_at(report, "first.message"), "never read");
        run_ok("cltape dump " TRACE " && cltape info " TRACE " && cltape errors " TRACE);
    }
}

Test(uninitialised, host_memory_counts_as_unread_until_all_of_it_is_read)
{
    record("fresh_memory partly_read_host_memory");
    bless();
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=count"), "mismatch");
}

Test(uninitialised, a_blessing_leaves_scratch_memory_out)
{
    record("fresh_memory scratch");
    bless();
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=count:1:0:0"), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=count:1:0:4"), "mismatch");
}

Test(uninitialised, no_value_is_safe_to_lose_in_a_blessed_trace)
{
    record_uninitialised(KERNEL("out[i] = 0x7f7f7f7f;", "if (!i) out[i] = 0x7f7f7f7f;"));
    bless();
    assert_verdict(replay_with(BROKEN), "mismatch");
}

Test(uninitialised, right_results_in_recycled_memory_hide_no_lost_write)
{
    record("fresh_memory recycled");
    assert_verdict(replay_on_faulty(OTHER_RELEASE), "match");
    for (int launch = 6; launch <= 8; launch++)
        assert_verdict(replay_on_faulty("FAULTY_SKIP=count:%d", launch), "mismatch");
}

Test(uninitialised, a_wrong_byte_beside_derived_ones_is_found_by_a_witness)
{
    record_uninitialised(
        KERNEL("out[i] = i < 8 ? out[i] + 1 : i;", "out[i] = i < 8 ? out[i] + 1 : i + (i == 90);"));
    assert_verdict(replay_on_pocl(), "unsupported");
    assert_number(number_at(assert_verdict(replay_with(BROKEN), "mismatch"), "first.offset"), 360);
}

Test(uninitialised, a_result_that_depends_on_an_address_is_no_mismatch)
{
    record_kernel("zeroed",
                  "kernel void compute(global ulong *out) {\n"
                  "    volatile int own[4] = {1};\n"
                  "    if (!get_global_id(0)) *out = (size_t)own;\n"
                  "}",
                  "", 256);
    assert_verdict(replay_with("--on pocl.icd,POCL_MAX_PTHREAD_COUNT=1"), "unsupported");
}
