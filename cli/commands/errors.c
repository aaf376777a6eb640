#include "cli/cli.h"

#include "analysis/reports/failures.h"
#include "analysis/results/results.h"
#include "analysis/text/text.h"

static gboolean wants_all;

static const GOptionEntry options[] = {
    {"all", 0, 0, G_OPTION_ARG_NONE, &wants_all, "Also list routine probes", NULL},
    CLTAPE_JSON_OPTION,
    {0},
};

static void print_json(const GArray *failures)
{
    json_t *list = json_array();
    for (guint i = 0; i < failures->len; i++) {
        const struct cltape_failure *failure = &g_array_index(failures, struct cltape_failure, i);
        json_t *entry = json_pack(
            "{sI so so so ss so}", "call", (json_int_t)failure->call, "function",
            cltape_json_text(failure->function), "kernel", cltape_json_text(failure->kernel),
            "error", cltape_json_text(failure->error), "kind", cltape_failure_kinds[failure->kind],
            "cause", cltape_json_text(failure->cause));
        if (failure->run)
            json_object_update_new(entry, json_pack("{sI so so}", "run", (json_int_t)failure->run,
                                                    "trace", cltape_json_text(failure->trace),
                                                    "device", cltape_json_text(failure->device)));
        json_array_append_new(list, entry);
    }
    cltape_print_json(list);
}

static void print_failure(const struct cltape_failure *failure)
{
    static const char *const outcomes[CLTAPE_FAILURE_KIND_COUNT] = {
        [CLTAPE_FAILED] = "failed: ",
        [CLTAPE_FAILED_LATER] = "failed after it had returned: ",
        [CLTAPE_NEVER_RETURNED] = "never returned",
        [CLTAPE_PROBE] = "was a routine probe: ",
        [CLTAPE_WRONG_DATA] = "delivered other bytes",
        [CLTAPE_UNSUPPORTED] = "cannot run there",
    };
    g_autofree char *title = cltape_call_title(failure->call, failure->function, failure->kernel);
    cltape_print("%s %s%s\n", title, outcomes[failure->kind], failure->error ? failure->error : "");
    g_auto(GStrv) lines = g_strsplit(failure->cause, "\n", 0);
    for (char **line = lines; *line; line++)
        cltape_print("  %s\n", *line);
}

static void print_words(const struct cltape_failures *failures)
{
    for (guint i = 0; i < failures->list->len; i++) {
        const struct cltape_failure *failure =
            &g_array_index(failures->list, struct cltape_failure, i);
        if (failure->run && (!i || failure->run != failure[-1].run))
            cltape_print("%sRun %" PRIu64 ": %s on %s\n", i ? "\n" : "", failure->run,
                         failure->trace, failure->device ? failure->device : "no device");
        print_failure(failure);
    }
    if (!failures->list->len && !failures->cases_without_run)
        cltape_print("No call failed.\n");
    uint64_t probes = failures->probes_left_out;
    if (probes)
        cltape_print("%" PRIu64 " routine %s left out; --all lists them too.\n", probes,
                     probes == 1 ? "probe is" : "probes are");
}

static int run(char **operands)
{
    struct cltape_error error;
    g_autoptr(cltape_index) index = cltape_results_or_index_open(operands[0], &error);
    g_autoptr(cltape_failures) failures =
        index ? cltape_failures_read(index, wants_all, &error) : NULL;
    if (!failures)
        return cltape_refuse(&error);
    if (cltape_wants_json)
        print_json(failures->list);
    else
        print_words(failures);
    if (failures->cases_without_run)
        cltape_say("warning: no calls are known of %" PRIu64
                   " case%s that met the time limit or could not run; see cltape query %s 'SELECT "
                   "trace, target, message FROM cases WHERE run IS NULL'",
                   COUNTED(failures->cases_without_run), operands[0]);
    if (!failures->is_complete)
        cltape_say("warning: " CLTAPE_CUT_SHORT, operands[0]);
    return CLTAPE_EXIT_OK;
}

const struct cltape_command cltape_errors_command = {
    .name = "errors",
    .operands = "TRACE|RESULTS",
    .summary = "List the calls that failed or never returned, each with its cause.",
    .examples = "  cltape errors app.cltape\n"
                "  cltape errors app.cltape --all --json\n"
                "  cltape errors results.db\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
