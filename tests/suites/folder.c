#include "tests/suites/folder.h"

void make_folder_of_traces(void)
{
    run_ok("mkdir s && cltape record -o s/add.cltape -- everyday two_kernels && "
           "cltape record -o s/calls.cltape -- everyday flush_from_threads");
}

json_t *run_suite(int status, const char *options)
{
    const struct run *suite = run("cltape suite s --json %s", options);
    assert_status(suite, status);
    return json_of(suite);
}

const char *outcomes(json_t *report)
{
    const char *all = "";
    for (size_t i = 0; i < length_at(report, "cases"); i++)
        all = text("%s%s%s", all, i ? " " : "", text_at(report, text("cases.%zu.outcome", i)));
    return all;
}

json_t *run_expecting(const char *entries, int status, const char *options)
{
    write_file("s/expectations.ini", entries);
    return run_suite(status, options);
}

json_t *merge(int status, const char *arguments)
{
    const struct run *merging = run("cltape merge --json %s", arguments);
    assert_status(merging, status);
    return json_of(merging);
}

long long count_rows(const char *file, const char *table)
{
    return number_at(
        json_of(run_ok("cltape query %s --json \"SELECT count(*) AS n FROM %s\"", file, table)),
        "0.n");
}
