/* Transfers that finish after their calls return, on any queue, context or device. */
#include "tests/harness/faults.h"
#include "tests/programs/checks.h"

SUITE(async_reads);

SCENARIO(async_reads, wait_for_event)
SCENARIO(async_reads, finish)
SCENARIO(async_reads, polling)
SCENARIO(async_reads, callback)
SCENARIO(async_reads, callback_set_after_completion)
SCENARIO(async_reads, callback_of_later_command)
SCENARIO(async_reads, later_blocking_call)
SCENARIO(async_reads, polling_another_queue)
SCENARIO(async_reads, chain_across_queues)
SCENARIO(async_reads, marker_out_of_order)
SCENARIO(async_reads, barrier_out_of_order)
SCENARIO(async_reads, overtaken)
SCENARIO(async_reads, overwritten_by_later_read)
SCENARIO(async_reads, queue_released_first)
SCENARIO(async_reads, map)
SCENARIO(async_reads, polling_for_times)
SCENARIO(async_reads, wait_in_another_thread)
SCENARIO(async_reads, polling_then_waiting)
SCENARIO(async_reads, polling_then_reusing)
SCENARIO(async_reads, polling_then_freeing)
SCENARIO(async_reads, polling_then_reusing_during_a_wait)

static void record_late_delivery(const char *scenario)
{
    run_ok(CAUTIOUS "cltape record -o " TRACE " -- async_reads %s", scenario);
    assert_number(number_at(check_match(TRACE), "outputs_checked"), 1);
}

Test(async_reads, bytes_may_arrive_in_the_wait_after_a_poll)
{
    record_late_delivery("polling_then_waiting");
    check_increments_matter("FAULTY_CORRUPT");
    export_and_compile(TRACE, "");
    assert_status(run("cd c && ./a.out"), 0);
    assert_status(run_exported("FAULTY_CORRUPT=increment"), 1);
    record_late_delivery("polling_then_finishing");
    check_increments_matter("FAULTY_CORRUPT");
}

/* Another thread might have written them instead, so a difference decides nothing. */
Test(async_reads, the_bytes_of_a_map_may_arrive_late)
{
    record_late_delivery("polling_a_map_then_finishing");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment"), "unsupported");
}

Test(async_reads, a_map_that_matches_at_its_poll_is_not_compared_again)
{
    record_unchanged("async_reads polling_a_map_then_writing_during_a_wait");
    assert_number(number_at(check_match(TRACE), "outputs_checked"), 1);
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment"), "unsupported");
}

/* The first launch feeds the read that nobody waits for. */
Test(async_reads, never_finished)
{
    record_unchanged("async_reads never_finished");
    check_match(TRACE);
    check_wrong_bytes(TRACE, "FAULTY_CORRUPT=increment:2");
}

SUITE(async_writes);

SCENARIO(async_writes, dropped_in_callback)
SCENARIO(async_writes, filled_behind_user_event)
SCENARIO(async_writes, filled_by_earlier_read)
SCENARIO(async_writes, half_filled_by_earlier_read)
SCENARIO(async_writes, filled_from_another_queue)
SCENARIO(async_writes, blocking_after_pending_read)
SCENARIO(async_writes, overwritten_by_later_read)
SCENARIO(async_writes, filled_then_overwritten)
SCENARIO(async_writes, filled_from_another_context)
SCENARIO(async_writes, through_mapped_staging)

/* What the read delivers at replay goes on into the write, so the recorded bytes cannot hide a
 * wrong read. */
Test(async_writes, a_relayed_read_is_still_compared)
{
    record("async_writes filled_by_earlier_read");
    check_wrong_bytes(TRACE, "FAULTY_DROP=clEnqueueReadBuffer:1");
}

Test(async_writes, a_read_that_the_host_never_saw_still_feeds_its_write)
{
    record("async_writes filled_then_overwritten");
    check_wrong_bytes(TRACE, "FAULTY_DROP=clEnqueueReadBuffer:1");
}

SUITE(contexts);

SCENARIO(contexts, sub_device)
SCENARIO(contexts, with_callbacks)

Test(contexts, two_devices)
{
    g_setenv("POCL_DEVICES", "pthread pthread", true);
    check_scenario("contexts two_devices", "FAULTY_CORRUPT");
    assert_number(length_at(trace_info(), "devices"), 2);
}
