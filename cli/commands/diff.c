#include "cli/diff_report.h"
#include "cli/options.h"
#include "cli/replay_report.h"

static const GOptionEntry options[] = {
    CLTAPE_PAIR_OPTIONS,
    CLTAPE_REPEAT_OPTION("Try up to N times, for a difference that does not always show"),
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_CHECK_OPTION,
    CLTAPE_SOURCES_OPTION,
    CLTAPE_SESSION_OPTIONS,
    {0},
};

static int diff(struct cltape_session *session, char **operands)
{
    g_autoptr(cltape_diff_report) report = cltape_diff_targets(session);
    if (!report)
        return CLTAPE_SESSION_FAILED;
    const struct cltape_divergence *found = report->found;
    if (cltape_wants_json) {
        json_t *document = json_pack("{so si}", "trace", cltape_json_text(operands[0]), "replays",
                                     session->replays);
        json_object_update_new(document, cltape_diff_report_json(report));
        cltape_print_json(document);
    } else {
        cltape_print("%s: ", operands[0]);
        cltape_verdict_print_name(found->verdict);
        cltape_print(" (%" PRIu64 " result%s compared, %u replays)\n",
                     COUNTED(found->totals.compared), session->replays);
        cltape_diff_report_print(report);
    }
    return cltape_verdict_status(found->verdict);
}

static int run(char **operands)
{
    cltape_flags.judges_recording = !cltape_flags.targets[CLTAPE_BAD];
    return cltape_session_run(diff, operands);
}

const struct cltape_command cltape_diff_command = {
    .name = "diff",
    .operands = "TRACE --good TARGET [--bad TARGET]",
    .summary =
        "Find the first command whose result differs between two targets, or from the recording.",
    .examples = "  cltape diff bug.cltape --good pocl.icd --bad gpu\n"
                "  cltape diff deep.cltape --good pocl.icd\n"
                "  cltape diff bug.cltape --good ~/mesa-23.1 --bad ~/mesa-23.2 --exact --json\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
