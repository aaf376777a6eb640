#include "cli/divergence.h"
#include "cli/hunting.h"
#include "cli/verdict.h"

#include <inttypes.h>

static const GOptionEntry options[] = {
    CLTAPE_PAIR_OPTIONS,
    CLTAPE_REPEAT_OPTION("Try up to N times, for a difference that does not always show"),
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_HUNT_OPTIONS,
    {0},
};

static int compare(struct cltape_hunt *hunt, struct cltape_pair pair)
{
    g_autofree struct cltape_divergence *found = cltape_diff(hunt, pair, NULL, hunt->repeat);
    g_autoptr(cltape_divergence_report) report =
        found && cltape_diff_check_recording(hunt, pair, found)
            ? cltape_divergence_report_create(hunt, found)
            : NULL;
    if (!report)
        return CLTAPE_HUNT_FAILED;
    if (cltape_typed.as_json) {
        json_t *document = json_pack("{so si}", "trace", cltape_json_text(hunt->outline->path),
                                     "replays", hunt->replays);
        json_object_update_new(document, cltape_divergence_json(report));
        cltape_print_json(document);
    } else {
        cltape_print("%s: ", hunt->outline->path);
        cltape_verdict_print_name(found->verdict);
        cltape_print(" (%" PRIu64 " result%s compared, %u replays)\n",
                     COUNTED(found->totals.compared), hunt->replays);
        cltape_divergence_print(report);
    }
    return cltape_verdict_status(found->verdict);
}

static int hunt_pair(struct cltape_hunt *hunt, G_GNUC_UNUSED char **operands)
{
    return cltape_with_pair(hunt, compare);
}

static int run(char **operands)
{
    return cltape_run_hunt(hunt_pair, operands);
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
