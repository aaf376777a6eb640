/* Criterion says nothing of a skipped test, and counts the run as a success. These hooks name each
 * one, and fail the run if CLTAPE_TEST_FORBID_SKIPS is set. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <criterion/stats.h>
#include <stdio.h>
#include <stdlib.h>

static size_t skipped_tests;

ReportHook(POST_FINI)(struct criterion_test_stats *stats)
{
    if (stats->test_status != CR_STATUS_SKIPPED)
        return;
    fprintf(stderr, "[SKIP] %s::%s: %s\n", stats->test->category, stats->test->name,
            stats->message);
    skipped_tests++;
}

static void fail_at_exit(void)
{
    fprintf(stderr, "[FAIL] %zu skipped, and CLTAPE_TEST_FORBID_SKIPS is set\n", skipped_tests);
    _Exit(EXIT_FAILURE);
}

ReportHook(POST_ALL)(CR_UNUSED struct criterion_global_stats *stats)
{
    if (skipped_tests && getenv("CLTAPE_TEST_FORBID_SKIPS"))
        atexit(fail_at_exit);
}
