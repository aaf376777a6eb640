#include "analysis/results/results.h"
#include "cli/suite_report.h"

static char *output;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The results file to add them to", "FILE"},
    CLTAPE_SUITE_PAGE_OPTIONS,
    CLTAPE_JSON_OPTION,
    {0},
};

static int run(char **inputs)
{
    struct cltape_error error;
    struct cltape_merge_counts counts = {0};
    g_autoptr(GPtrArray) cases = cltape_suite_check_outputs(output, NULL, &error)
                                     ? cltape_results_merge(inputs, output, &counts, &error)
                                     : NULL;
    if (!cases)
        return cltape_refuse(&error);
    for (guint i = 0; i < cases->len && !cltape_wants_json; i++) {
        const struct cltape_case *item = cases->pdata[i];
        if (item->outcome != CLTAPE_CASE_PASS || *item->left_out)
            cltape_case_print(item);
    }
    if (counts.replaced)
        cltape_say(
            "%s had %u result%s from another run of these cases, now in its table earlier_cases",
            output, COUNTED((unsigned)counts.replaced));
    if (!cases->len) {
        cltape_say("these files hold runs, but no suite's cases, so there is no verdict; -o alone "
                   "joins them");
        if (!output || cltape_junit_path || cltape_html_path)
            return CLTAPE_EXIT_BAD_INPUT;
    }
    struct cltape_suite_totals totals = cltape_suite_totals(cases, counts.missing, true);
    return cltape_suite_report(&totals);
}

const struct cltape_command cltape_merge_command = {
    .name = "merge",
    .operands = "RESULTS... [-o FILE]",
    .summary = "Join the results files of shards or machines, and give the whole suite's status.",
    .examples = "  cltape merge shard-*.db -o results.db --junit junit.xml --html matrix.html\n",
    .operand_count = 1,
    .takes_more_operands = true,
    .options = options,
    .run = run,
};
