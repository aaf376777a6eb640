/* `cltape info` and `cltape dump`. */
#include "tests/harness/harness.h"

SUITE(inspect);

Test(inspect, info_in_words)
{
    record("everyday two_kernels");
    const char *info = run_ok("cltape info " TRACE)->out;
    assert_contains(info, "everyday two_kernels");
    assert_contains(info, "Portable Computing Language");
    assert_matches(info, text("\\b%lld\\b", query_number("SELECT count(*) FROM calls")));
    assert_contains(info, "kB");
    assert_contains(info, "exit");
}

Test(inspect, info_as_json)
{
    record("everyday three_calls");
    json_t *info = trace_info();
    assert_number(number_at(info, "calls"), 3);
    assert_number(number_at(info, "failed"), 0);
    assert_number(length_at(info, "warnings"), 0);
    cr_assert(flag_at(info, "complete"));
    cr_assert_not(flag_at(info, "tied_to_driver"));
}

Test(inspect, dump_has_one_numbered_line_a_call)
{
    record("everyday two_kernels");
    json_t *calls = query("SELECT id, function FROM calls ORDER BY id");
    g_auto(GStrv) lines = g_strsplit(run_ok("cltape dump " TRACE)->out, "\n", 0);
    assert_number(g_strv_length(lines) - 1, length_at(calls, ""));
    for (size_t i = 0; i < length_at(calls, ""); i++)
        assert_matches(lines[i],
                       text("^ *%zu\\b.*%s[[(]", i + 1, text_at(calls, text("%zu.function", i))));
}

Test(inspect, dump_names_objects_flags_and_errors)
{
    record("mistakes probes_and_two_failures");
    const char *dump = run_ok("cltape dump " TRACE)->out;
    assert_matches(dump, "clGetDeviceIDs.*CL_DEVICE_TYPE_ACCELERATOR.*CL_DEVICE_NOT_FOUND");
    assert_matches(dump, "clCreateBuffer.*context#1.*CL_MEM_READ_WRITE.*1024.*mem#1");
    assert_matches(dump, "clEnqueueReadBuffer.*queue#1.*mem#1.*CL_INVALID_VALUE");
}

Test(inspect, dump_of_a_range)
{
    record("everyday two_kernels");
    const char *range = run_ok("cltape dump " TRACE " --calls 3-5")->out;
    assert_number(count_occurrences(range, "\n"), 3);
    assert_text(range, run_ok("cltape dump " TRACE " | sed -n 3,5p")->out);
}

Test(inspect, dump_as_json)
{
    record("everyday three_calls");
    json_t *calls = json_of(run_ok("cltape dump " TRACE " --json"));
    assert_number(length_at(calls, ""), 3);
    assert_text(text_at(calls, "1.function"), "clGetDeviceIDs");
}

Test(inspect, needs_no_driver)
{
    record("mistakes compile_error");
    run_ok("export OCL_ICD_VENDORS=\"$FAULTY\" FAULTY_CRASH=init; "
           "cltape info " TRACE " && cltape dump " TRACE " && cltape errors " TRACE);
}
