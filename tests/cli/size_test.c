/* What keeps traces small, and how large ones are read. */
#include "tests/harness/harness.h"

SUITE(size);

#define MIB (1UL << 20)

/* Stores `count` numbers of a type in a new buffer, and reads it all. */
static const char fill_kernel[] =
    "kernel void compute(global %s *out) { size_t i = get_global_id(0); if (i < %d) out[i] = %s; }";

static void record_hashed(const char *scenario, const char *type, int count, const char *value)
{
    write_file("compute.cl", text(fill_kernel, type, count, value));
    run_ok("cltape record --outputs=hash -o " TRACE " -- kernel_file %s compute.cl '' 1", scenario);
}

Test(size, smooth_floats_shrink_to_a_third_and_come_back_whole)
{
    record("bulk smooth");
    cr_assert_lt(file_size(TRACE), 16 * MIB / 3);
    assert_number(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), 16);
}

Test(size, a_few_changed_bytes_cost_a_few_chunks)
{
    record("loads uploads 20");
    cr_assert_lt(file_size(TRACE), 66 * MIB);
    assert_number(number_at(trace_info(), "input_bytes"), 20LL * 64 * MIB);
}

Test(size, data_that_comes_again_at_another_offset_is_stored_once)
{
    record("bulk shifted");
    cr_assert_lt(file_size(TRACE), 4 * MIB);
    assert_number(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), 32);
    assert_verdict(replay_on_faulty("FAULTY_DROP=clEnqueueWriteBuffer:9"), "mismatch");
}

Test(size, a_launch_loop_takes_a_few_bytes_a_call)
{
    record("loads launches 20000");
    cr_assert_lt(file_size(TRACE), 8UL * 40000);
    assert_number(number_at(trace_info(), "launches"), 20000);
}

Test(size, more_threads_than_rings_lose_no_call)
{
    record("loads arguments 20000 60");
    assert_number(query_number("SELECT count(*) FROM (SELECT thread FROM calls GROUP BY thread "
                               "HAVING sum(returned) = 20000)"),
                  60);
}

Test(size, hashed_outputs_are_small_and_still_catch_one_bit)
{
    record("bulk computed");
    cr_assert_gt(file_size(TRACE), MIB);
    run_ok("cltape record --outputs=hash -o " TRACE " -- bulk computed");
    cr_assert_lt(file_size(TRACE), MIB / 32);
    assert_number(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), 2);
    json_t *report =
        assert_verdict(replay_on_faulty("FAULTY_CORRUPT=scramble:::40000"), "mismatch");
    assert_text(text_at(report, "first.kernel"), "scramble");
    assert_number(number_at(report, "first.offset"), 32768);
    assert_verdict(replay_on_faulty("FAULTY_SKIP=scramble"), "mismatch");
}

Test(size, a_hash_of_floats_decides_nothing_on_another_driver)
{
    record_hashed("zeroed", "float", 256, "i * 0.5f");
    assert_verdict(replay_on_faulty(OTHER_RELEASE), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=compute"), "mismatch");
    const char *wrong = OTHER_RELEASE ",FAULTY_CORRUPT=compute";
    assert_contains(text_at(assert_verdict(replay_on_faulty("%s", wrong), "unsupported"), "reason"),
                    "--outputs=hash");
    assert_verdict(replay_on_faulty_with(wrong, "--exact"), "mismatch");
}

Test(size, a_hash_over_uninitialised_bytes_is_no_mismatch)
{
    record_hashed("fresh", "int", 100, "i");
    fixture_fill_fresh_memory(0xaa);
    json_t *report = assert_verdict(replay_on_pocl(), "unsupported");
    assert_contains(text_at(report, "reason"), "never initialised");
}

Test(size, a_limit_ends_the_trace_and_not_the_program)
{
    const struct run *recording = run_ok("cltape record --max-size 5M -o " TRACE " -- bulk noise");
    assert_contains(recording->err, "--max-size");
    cr_assert(file_size(TRACE) <= 5 * MIB && file_size(TRACE) > 4 * MIB);
    json_t *info = trace_info();
    cr_assert_not(flag_at(info, "complete"));
    assert_contains(recording->err, text("%lld calls", number_at(info, "calls")));
    cr_assert_geq(number_at(assert_verdict(replay_on_pocl(), "match"), "outputs_checked"), 3);
}

Test(size, a_limit_within_the_first_upload_keeps_the_calls_before_it)
{
    run_ok("cltape record --max-size=100kB -o " TRACE " -- bulk noise");
    cr_assert_leq(file_size(TRACE), 100000);
    assert_number(count_calls("clCreateBuffer"), 1);
}

Test(size, a_limit_that_is_not_reached_changes_nothing)
{
    assert_lacks(run_ok("cltape record --max-size '1.5 GiB' -o " TRACE " -- bulk noise")->err,
                 "warning");
    cr_assert(flag_at(trace_info(), "complete"));
}

Test(size, bad_options_are_refused_before_the_program_runs)
{
    static const char *const options[] = {"--max-size=0",   "--max-size=-1M", "--max-size=5X",
                                          "--max-size=nan", "--max-size=",    "--outputs=none"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        assert_status(run("cltape record %s -- touch ran", options[i]), 2);
    cr_assert_not(file_exists("ran"));
}

Test(size, repacking_shrinks_a_trace_and_keeps_every_call)
{
    record("loads churn 2000");
    const char *calls = run_ok("cltape dump --json " TRACE " | cksum")->out;
    size_t before = file_size(TRACE);
    json_t *report = json_of(run_ok("cltape repack --json " TRACE));
    assert_number(number_at(report, "file_size"), file_size(TRACE));
    cr_assert_lt(file_size(TRACE), before);
    assert_text(run_ok("cltape dump --json " TRACE " | cksum")->out, calls);
    assert_verdict(replay_on_pocl(), "match");
}

Test(size, repacking_keeps_the_data)
{
    run_ok("cltape record -o big.cltape -- bulk computed && cltape repack big.cltape -o " TRACE);
    assert_verdict(replay_on_pocl(), "match");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=scramble"), "mismatch");
    assert_status(run("cltape repack " TRACE " -o missing/t.cltape"), 2);
}

/* `info` and `dump --calls` skip blocks, while the index is made from every record. */
Test(size, info_and_a_part_of_a_dump_agree_with_a_full_reading)
{
    record("loads reuse 30000");
    json_t *info = trace_info();
    assert_number(number_at(info, "calls"), query_number("SELECT count(*) FROM calls"));
    assert_number(number_at(info, "failed"), query_number("SELECT count(error) FROM calls"));
    assert_number(number_at(info, "memory_objects"), query_number("SELECT count(*) FROM memory"));
    assert_number(number_at(info, "kernels"), 1);
    assert_text(text_at(info, "in_flight.0.function"), "clWaitForEvents");
    run_ok("cltape dump " TRACE " > all");
    for (int first = 1; first < 170000; first += 33331)
        run_ok("cltape dump " TRACE " --calls %d-%d > part && sed -n %d,%dp all | cmp - part",
               first, first + 20000, first, first + 20000);
}
