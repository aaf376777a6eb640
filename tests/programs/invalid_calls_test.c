/* Invalid calls get from the driver what they would have got, and replay alike. */
#include "tests/programs/checks.h"

#include <signal.h>

SUITE(invalid_calls);

static void check_refusals(const char *scenario)
{
    const struct run *recording = record_unchanged(text("invalid_calls %s", scenario));
    long long refusals = (long long)count_occurrences(recording->out, "refused with ");
    cr_assert_gt(refusals, 0);
    cr_assert_geq(query_number("SELECT count(*) FROM calls WHERE error NOT NULL"), refusals);
    assert_number(number_at(check_match(TRACE), "calls"), number_at(trace_info(), "calls"));
    check_wrong_bytes(TRACE, "FAULTY_CORRUPT=increment");
}

#define REFUSALS(name)         \
    Test(invalid_calls, name)  \
    {                          \
        check_refusals(#name); \
    }

REFUSALS(null_handles)
REFUSALS(null_pointers)
REFUSALS(absurd_sizes)
REFUSALS(unreadable_pointers)
REFUSALS(wrong_kinds)
SCENARIO(invalid_calls, released_but_alive)

Test(invalid_calls, released_handles)
{
    use_extras();
    g_setenv("FAULTY_FAIL", "clEnqueueWriteBuffer:-38", true);
    check_refusals("released_handles");
}

Test(invalid_calls, released_handles_on_intel)
{
    use_intel();
    check_refusals("released_handles");
}

Test(invalid_calls, a_refusal_for_another_reason_is_a_mismatch)
{
    record("invalid_calls null_pointers");
    json_t *report =
        assert_verdict(replay_on_faulty("FAULTY_FAIL=clEnqueueFillBuffer:-5"), "mismatch");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueFillBuffer", 1));
}

Test(invalid_calls, a_fatal_pointer_kills_in_the_driver_and_is_in_the_trace)
{
    const struct run *plain = run("invalid_calls fatal_pointer");
    assert_status(plain, 128 + SIGSEGV);
    assert_status(try_record("invalid_calls fatal_pointer"), plain->status);
    assert_text(query_text("SELECT function FROM calls WHERE NOT returned"), "clSetKernelArg");
}
