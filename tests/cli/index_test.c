/* `cltape query`, `cltape index`, and the cache behind them. */
#include "tests/harness/harness.h"

SUITE(index);

#define CACHED_FILES "find \"$XDG_CACHE_HOME\" -type f"

Test(index, calls_has_the_promised_columns)
{
    record("everyday two_kernels");
    json_t *rows = query("SELECT id, thread, function, result, error, kernel, returned, start_ns, "
                         "duration_ns, args FROM calls ORDER BY id");
    assert_number(length_at(rows, ""), number_at(trace_info(), "calls"));
    assert_number(number_at(rows, "0.id"), 1);
    assert_text(text_at(rows, "0.function"), "clGetPlatformIDs");
    assert_number(number_at(rows, "0.returned"), 1);
    cr_assert(json_is_null(value_at(rows, "0.error")));
    assert_number(query_number("SELECT count(*) FROM calls WHERE NOT json_valid(args)"), 0);
    assert_text(query_text("SELECT group_concat(kernel) FROM calls "
                           "WHERE function = 'clEnqueueNDRangeKernel'"),
                "square,add");
}

Test(index, rows_in_words_and_as_json)
{
    record("everyday three_calls");
    assert_matches(run_ok("cltape query " TRACE " 'SELECT id, function FROM calls'")->out,
                   "^ *2\\W+clGetDeviceIDs");
    assert_text(json_as_text(query("SELECT 1 AS a, 0.5 AS b, 'x\"y' AS c, NULL AS d")),
                "[{\"a\": 1, \"b\": 0.5, \"c\": \"x\\\"y\", \"d\": null}]");
    assert_number(length_at(query("SELECT * FROM calls WHERE 0"), ""), 0);
}

Test(index, is_an_ordinary_sqlite_file)
{
    record("everyday three_calls");
    run_ok("cltape index " TRACE " -o calls.db && rm -r " TRACE " \"$XDG_CACHE_HOME\"");
    assert_text(run_ok("sqlite3 calls.db 'SELECT count(*) FROM calls'")->out, "3\n");
}

Test(index, is_built_once_into_the_cache)
{
    record("everyday three_calls");
    assert_text(run_ok(CACHED_FILES)->out, "");
    assert_number(count_calls("clGetDeviceIDs"), 1);
    const char *inodes = run_ok(CACHED_FILES " -printf '%%i\\n'")->out;
    assert_number(count_occurrences(inodes, "\n"), 1);
    assert_number(count_calls("clGetPlatformIDs"), 1);
    assert_text(run_ok(CACHED_FILES " -printf '%%i\\n'")->out, inodes);
    assert_text(run_ok("ls -A")->out, TRACE "\n");
}

/* The file keeps its name, its inode and its time. */
Test(index, is_rebuilt_when_the_trace_changes)
{
    run_ok("cltape record -o other.cltape -- everyday two_kernels");
    record("everyday three_calls");
    assert_number(count_calls("clFinish"), 0);
    run_ok("touch -r " TRACE " other.cltape && cp -p other.cltape " TRACE);
    assert_number(count_calls("clFinish"), 1);
}

Test(index, is_rebuilt_when_damaged)
{
    record("everyday three_calls");
    assert_number(count_calls("clGetDeviceIDs"), 1);
    run_ok(CACHED_FILES " -exec truncate -s 100 {} +");
    assert_number(count_calls("clGetDeviceIDs"), 1);
}

Test(index, works_without_a_cache)
{
    record("everyday three_calls");
    run_ok("rm -r \"$XDG_CACHE_HOME\" && touch \"$XDG_CACHE_HOME\"");
    assert_number(count_calls("clGetDeviceIDs"), 1);
}

Test(index, can_be_built_by_several_at_once)
{
    record("everyday two_kernels");
    const struct run *queries = run_ok("for i in 1 2 3 4; do cltape query " TRACE
                                       " 'SELECT function FROM calls' & done; wait");
    assert_number(count_occurrences(queries->out, "clFinish"), 4);
    assert_text(queries->err, "");
}

Test(index, is_not_changed_by_a_query)
{
    record("everyday three_calls");
    assert_status(run("cltape query " TRACE " 'DELETE FROM calls'"), 2);
    assert_number(query_number("SELECT count(*) FROM calls"), 3);
}

Test(index, outputs_sums_up_the_numbers_of_each_output)
{
    record("everyday two_kernels");
    json_t *rows = query("SELECT * FROM outputs ORDER BY call");
    assert_number(length_at(rows, ""), 2);
    assert_number(number_at(rows, "0.call"), call_id("clEnqueueReadBuffer", 1));
    assert_text(
        query_text("SELECT group_concat(format('%%s %%s %%s %%d %%d-%%d %%d', object, kernel, "
                   "type, elements, minimum, maximum, all_zero)) FROM outputs"),
        "mem#1 square uint 64 0-3969 0,mem#2 add uint 64 1234567-1234630 0");
}

Test(index, outputs_counts_what_is_not_finite)
{
    write_file("k.cl", "kernel void compute(global float *out)"
                       "{ int i = get_global_id(0); out[i] = i < 2 ? NAN : 1.0f / (i - 2); }");
    record("kernel_file zeroed k.cl '' 16");
    assert_text(query_text("SELECT format('%%s %%d %%d %%g', type, nans, infinities, maximum) "
                           "FROM outputs"),
                "float 2 1 1");
}
