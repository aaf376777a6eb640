/* Results files: `replay --db`, and `errors` and `query` on them. */
#include "tests/harness/harness.h"

SUITE(results);

#define INTO "--db results.db"

static const char *rows(const char *sql)
{
    return json_as_text(json_of(run_ok("cltape query results.db \"%s\" --json", sql)));
}

Test(results, one_query_lists_the_calls_that_fail_on_one_device_only)
{
    record("everyday two_kernels");
    assert_verdict(replay_with("--on pocl.icd " INTO), "match");
    assert_verdict(
        replay_on_faulty_with(OTHER_VENDOR ",FAULTY_FAIL=clEnqueueNDRangeKernel:-6", INTO),
        "mismatch");
    assert_text(
        rows("SELECT bad.kernel, bad.error FROM calls bad JOIN calls good USING (trace, id) "
             "WHERE bad.device LIKE 'Acme%' AND bad.error NOT NULL AND good.run = 1 AND good.error "
             "IS NULL"),
        "[{\"kernel\": \"square\", \"error\": \"CL_OUT_OF_HOST_MEMORY\"}, {\"kernel\": \"add\", "
        "\"error\": \"CL_OUT_OF_HOST_MEMORY\"}]");
    assert_text(rows("SELECT verdict FROM runs"),
                "[{\"verdict\": \"match\"}, {\"verdict\": \"mismatch\"}]");
    assert_text(rows("SELECT count(*) AS n FROM traces"), "[{\"n\": 1}]");

    json_t *errors = json_of(run_ok("cltape errors results.db --json"));
    assert_number(length_at(errors, ""), 4);
    assert_text(text_at(errors, "0.device"), "Acme X100");
    assert_number(number_at(errors, "1.call"), call_id("clEnqueueNDRangeKernel", 2));
    assert_contains(text_at(errors, "1.cause"), "CL_SUCCESS when recorded");
    assert_text(text_at(errors, "3.kind"), "wrong_data");
}

Test(results, a_failure_that_was_recorded_keeps_its_cause)
{
    record("mistakes unset_argument");
    assert_verdict(replay_with(INTO), "match");
    assert_text(text_at(json_of(run_ok("cltape errors results.db --json")), "0.cause"),
                text_at(trace_errors(), "0.cause"));
}

Test(results, crashes_and_refusals_are_kept)
{
    record_kernel("zeroed", "kernel void compute(global int *out) { *out = 1; }", "", 64);
    assert_verdict(replay_on_faulty_with("FAULTY_CRASH=clEnqueueReadBuffer", INTO), "crash");
    assert_verdict(replay_on_faulty_with("FAULTY_MAX_WORK_GROUP_SIZE=32", INTO), "unsupported");
    assert_text(rows("SELECT run, function FROM calls WHERE NOT returned"),
                "[{\"run\": 1, \"function\": \"clEnqueueReadBuffer\"}]");
    assert_text(rows("SELECT run, error FROM calls WHERE error NOT NULL"),
                "[{\"run\": 2, \"error\": \"CL_INVALID_WORK_GROUP_SIZE\"}]");
}

Test(results, runs_can_be_added_at_the_same_time)
{
    record("everyday two_kernels");
    run_ok("for i in 1 2 3 4; do cltape replay " TRACE " " INTO " & done; wait");
    assert_text(rows("SELECT count(*) AS n FROM runs"), "[{\"n\": 4}]");
}

Test(results, other_files_are_refused_and_left_alone)
{
    record("everyday three_calls");
    run_ok("cltape index " TRACE
           " -o index.db && sqlite3 other.db 'CREATE TABLE t (x)' && cltape replay " TRACE
           " --db newer.db && "
           "sqlite3 newer.db 'PRAGMA user_version = 99' && cksum * >../sums");
    for (const char *const *name =
             (const char *[]){TRACE, "index.db", "other.db", "newer.db", "no/folder.db", NULL};
         *name; name++)
        assert_status(run("cltape replay " TRACE " --db %s", *name), 2);
    assert_status(run("cltape query other.db 'SELECT 1'"), 2);
    assert_contains(run("cltape errors newer.db")->err, "newer cltape");
    assert_status(run("cltape query index.db 'DELETE FROM calls'"), 2);
    run_ok("cksum * | cmp - ../sums");
}
