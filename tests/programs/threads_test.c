/* Threads, user events and callbacks, and handles that come back as other objects. */
#include "tests/programs/checks.h"

SUITE(concurrency);

SCENARIO(concurrency, read_released_by_thread)
SCENARIO(concurrency, finish_released_by_thread)
SCENARIO(concurrency, wait_released_by_thread)
SCENARIO(concurrency, map_released_by_thread)
SCENARIO(concurrency, write_filled_and_released_by_thread)
SCENARIO(concurrency, write_behind_blocked_thread)
SCENARIO(concurrency, workers_with_own_queues)
SCENARIO(concurrency, workers_with_one_queue)
SCENARIO(concurrency, commands_from_callback)
SCENARIO(concurrency, cancelled_by_user_event)

Test(concurrency, each_worker_is_a_thread_of_its_own)
{
    record("concurrency workers_with_one_queue");
    assert_number(query_number("SELECT count(DISTINCT thread) FROM calls "
                               "WHERE function = 'clEnqueueNDRangeKernel'"),
                  4);
}

SUITE(identities);

SCENARIO(identities, reused_handles)
SCENARIO(identities, handle_from_query)
SCENARIO(identities, handle_as_scalar)
SCENARIO(identities, handle_as_scalar_with_options)
SCENARIO(identities, cloned_kernel)
SCENARIO_ON(intel, identities, handle_as_scalar_with_options)

static long long count_distinct(const char *function, const char *argument)
{
    return query_number("SELECT count(DISTINCT json_extract(args, '$.%s')) FROM calls "
                        "WHERE function = '%s'",
                        argument, function);
}

Test(identities, a_reused_handle_is_a_new_object)
{
    enum {
        GENERATIONS = 50
    };
    record("identities reused_handles");
    assert_number(count_distinct("clEnqueueReadBuffer", "buffer"), GENERATIONS);
    assert_number(count_distinct("clReleaseEvent", "event"), GENERATIONS);
    assert_number(number_at(check_match(TRACE), "outputs_checked"), GENERATIONS);
}

Test(identities, a_handle_from_a_query_is_the_same_object)
{
    record("identities handle_from_query");
    assert_number(count_distinct("clCreateBuffer", "context"), 1);
}
