/* What no trace can hold still works for the program, and is never a silent match. */
#include "tests/programs/checks.h"

SUITE(gaps);

/* `name` is a regular expression. */
static void check_named_everywhere(const char *command, const char *name)
{
    assert_matches(record_unchanged(command)->err, text("cannot be replayed.*(%s)", name));
    assert_matches(run_ok("cltape info " TRACE)->out, name);
    assert_matches(json_as_text(value_at(trace_info(), "warnings")), name);
    assert_matches(text_at(assert_verdict(replay_in_place(), "unsupported"), "reason"), name);
    assert_matches(run("cltape replay " TRACE)->out, name);
}

Test(gaps, an_unknown_function)
{
    use_extras();
    check_named_everywhere("looked_up unknown_function", "clAddFAULTY");
}

Test(gaps, an_unknown_function_fetched_without_a_platform)
{
    use_extras();
    check_named_everywhere("looked_up unknown_function_without_platform", "clAddFAULTY");
}

Test(gaps, an_unknown_function_through_the_stand_in)
{
    use_extras();
    check_named_everywhere("env -u OPENCL_LAYERS looked_up unknown_function", "clAddFAULTY");
}

Test(gaps, a_native_kernel)
{
    check_named_everywhere("looked_up native_kernel", "clEnqueueNativeKernel");
}

Test(gaps, system_svm)
{
    check_named_everywhere("shared_memory system_pointer", "(?i)system SVM");
}

Test(gaps, system_svm_on_intel)
{
    use_intel();
    check_named_everywhere("shared_memory system_pointer", "(?i)system SVM");
}

/* The kernel would wait for ever for the host's answer. That is no fault of the driver's. */
Test(gaps, a_conversation_with_a_running_kernel)
{
    record_unchanged("shared_memory live_conversation");
    const struct run *replay = replay_with("--timeout 5");
    assert_matches(text_at(json_of(replay), "verdict"), "^(match|unsupported)$");
}
