#include "cli/diff_report.h"
#include "cli/replay_report.h"
#include "cli/session.h"

#include <inttypes.h>

static const GOptionEntry options[] = {
    CLTAPE_PAIR_OPTIONS,
    CLTAPE_REPEAT_OPTION("Try up to N times, for a difference that does not always show"),
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_SESSION_OPTIONS,
    {0},
};

static int compare(struct cltape_session *session, struct cltape_pair pair)
{
    g_autofree struct cltape_divergence *found = cltape_diff(session, pair, NULL, session->repeat);
    g_autoptr(cltape_divergence_report) report =
        found && cltape_diff_check_recording(session, pair, found)
            ? cltape_divergence_report_create(session, found)
            : NULL;
    if (!report)
        return CLTAPE_SESSION_FAILED;
    if (cltape_typed.as_json) {
        json_t *document = json_pack("{so si}", "trace", cltape_json_text(session->prescan->path),
                                     "replays", session->replays);
        json_object_update_new(document, cltape_divergence_json(report));
        cltape_print_json(document);
    } else {
        cltape_print("%s: ", session->prescan->path);
        cltape_verdict_print_name(found->verdict);
        cltape_print(" (%" PRIu64 " result%s compared, %u replays)\n",
                     COUNTED(found->totals.compared), session->replays);
        cltape_divergence_print(report);
    }
    return cltape_verdict_status(found->verdict);
}

static int session_pair(struct cltape_session *session, G_GNUC_UNUSED char **operands)
{
    return cltape_with_pair(session, compare);
}

static int run(char **operands)
{
    return cltape_run_session(session_pair, operands);
}

const struct cltape_command cltape_diff_command = {
    .name = "diff",
    .operands = "TRACE --good TARGET --bad TARGET",
    .summary = "Find the first command whose result differs between two targets.",
    .examples = "  cltape diff bug.cltape --good pocl.icd --bad gpu\n"
                "  cltape diff bug.cltape --good ~/mesa-23.1 --bad ~/mesa-23.2 --exact --json\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
