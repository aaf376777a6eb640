/* record_only LIBRARY_FOLDER sync|plain COMMAND... writes t.cltape, and fails on any warning. */
#include "recorder/record.h"

#include <stdio.h>
#include <string.h>

static bool has_problem;

static void report(const struct cltape_record_report *report)
{
    has_problem |= report->kind != CLTAPE_REPORT_WRITTEN || !report->calls;
    fputs(report->text, stderr);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    struct cltape_record_request request = {
        argv + 3, "t.cltape", argv[1], .syncs = strcmp(argv[2], "sync") == 0, .report = report};
    struct cltape_record_result result;
    struct cltape_error error;
    if (!cltape_record(&request, &result, &error)) {
        puts(error.message);
        return 2;
    }
    return result.exit_status || !result.has_traces || result.lost_collector || has_problem;
}
