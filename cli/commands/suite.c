#include "analysis/suite/suite.h"
#include "analysis/results/stored_cases.h"
#include "cli/options.h"
#include "cli/replay_report.h"
#include "cli/suite_report.h"
#include "common/output.h"

enum {
    USUAL_TIME_LIMIT = 3600,
    MOST_JOBS = 1024,
};

static char **targets, *fallback_text, *shard, *jobs, *time_limit, *expectations_path, *database,
    *run_name;
static gboolean updates, resumes, has_fresh_caches;

static const GOptionEntry options[] = {
    {"on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &targets,
     "Replay on this target; give it once for each", "TARGET"},
    {"jobs", 'j', 0, G_OPTION_ARG_STRING, &jobs, "Replay this many at once (default: 1)", "N"},
    {"shard", 0, 0, G_OPTION_ARG_STRING, &shard, "Run only the Ith of N shares, counted from 1",
     "I/N"},
    {"run", 0, 0, G_OPTION_ARG_FILENAME, &run_name,
     "Name this run, so that merge takes only shards with this name", "NAME"},
    {"expectations", 0, 0, G_OPTION_ARG_FILENAME, &expectations_path,
     "Read this file, not DIR/expectations.ini", "FILE"},
    {"update", 0, 0, G_OPTION_ARG_NONE, &updates,
     "Change the expectations so that this run would pass", NULL},
    CLTAPE_SUITE_PAGE_OPTIONS,
    {"db", 0, 0, G_OPTION_ARG_FILENAME, &database,
     "Add the runs to this results file, for merge, errors and query", "FILE"},
    {"resume", 0, 0, G_OPTION_ARG_NONE, &resumes,
     "Leave out what that file has already, unless anything has changed", NULL},
    {"time-limit", 0, 0, G_OPTION_ARG_STRING, &time_limit,
     "Call it a hang if one trace takes longer (default: 3600)", "SECONDS"},
    CLTAPE_TIMEOUT_OPTION,
    CLTAPE_REPEAT_OPTION("Replay each N times"),
    {"fresh-cache", 0, 0, G_OPTION_ARG_NONE, &has_fresh_caches,
     "Give each replay an empty cache of compiled kernels", NULL},
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_ADAPTATION_OPTIONS,
    CLTAPE_SOURCES_OPTION,
    CLTAPE_SANDBOX_OPTION,
    CLTAPE_QUIRK_OPTIONS,
    CLTAPE_FALLBACK_OPTION(fallback_text),
    CLTAPE_JSON_OPTION,
    {0},
};

static bool parse_count(const char *text, unsigned most, unsigned *count)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));
    guint64 number = 0;
    g_ascii_string_to_unsigned(digits, 10, 1, most, &number, NULL);
    return (*count = (unsigned)number);
}

static bool read_options(struct cltape_suite *suite, struct cltape_error *error)
{
    g_auto(GStrv) halves = g_strsplit(shard ? shard : "1/1", "/", 0);
    if (g_strv_length(halves) != 2 || !parse_count(halves[1], G_MAXINT, &suite->shards) ||
        !parse_count(halves[0], suite->shards, &suite->shard))
        return CLTAPE_FAIL(error, "--shard needs I/N with I from 1 to N, such as 1/4, not '%s'",
                           shard);
    if (jobs && !parse_count(jobs, MOST_JOBS, &suite->jobs))
        return CLTAPE_FAIL(error, "-j needs a whole number from 1 to %d, not '%s'", MOST_JOBS,
                           jobs);
    if (time_limit && !parse_count(time_limit, G_MAXINT, &suite->time_limit))
        return CLTAPE_FAIL(error, "--time-limit needs a whole number of seconds above 0, not '%s'",
                           time_limit);
    for (char **target = targets; target && *target; target++)
        if (g_strv_contains((const char *const *)target + 1, *target))
            return CLTAPE_FAIL(error, "--on %s is given twice; --repeat N replays more often",
                               *target);
    if (run_name && !*run_name)
        return CLTAPE_FAIL(error,
                           "--run is empty, as from a variable that is not set; give a name");
    if (resumes && !database)
        return CLTAPE_FAIL(
            error, "--resume needs the results file of the earlier run; give --db FILE to both");
    return cltape_flags_parse(&suite->options, error);
}

static bool open_targets(GPtrArray *list, struct cltape_error *error)
{
    for (guint i = 0; !i || (targets && targets[i]); i++) {
        struct cltape_device_list *device_list =
            cltape_device_list_open(targets ? targets[i] : NULL, false, error);
        if (!device_list)
            return false;
        g_ptr_array_add(list, device_list);
    }
    return true;
}

static char *describe(const char *trace, const struct cltape_replay *replay)
{
    json_t *report = cltape_replay_json(trace, replay);
    char *text = json_dumps(report, JSON_COMPACT);
    json_decref(report);
    return text;
}

/* After an update, whatever failed is expected, so only errors and idle targets decide the
 * status. */
static int update(const struct cltape_suite *suite, const struct cltape_suite_totals *totals,
                  int status)
{
    struct cltape_error error;
    unsigned changes;
    if (!cltape_suite_update(suite, &changes, &error))
        return cltape_refuse(&error);
    cltape_say("%s: %u change%s", suite->expectations->path, COUNTED(changes));
    return status != CLTAPE_EXIT_DIFFERENT ? status
           : totals->idle_target           ? CLTAPE_EXIT_UNSUPPORTED
                                           : CLTAPE_EXIT_OK;
}

/* Reports a target that cannot be opened. The output files say so too, or those of an earlier run
 * would pass for the results of this one. */
static int refuse_target(const struct cltape_suite *suite, const struct cltape_error *cause)
{
    struct cltape_error error;
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(cltape_case_destroy);
    struct cltape_case *item =
        cltape_case_create("*", targets ? targets[suite->targets->len] : NULL);
    item->outcome = CLTAPE_CASE_ERROR;
    item->message = cltape_case_text(cause->message);
    g_ptr_array_add(cases, item);
    struct cltape_suite_totals totals = cltape_suite_totals(cases, 0, true);
    cltape_suite_write_pages(&totals);
    if (database && !cltape_stored_cases_add_refusal(database, item, &error))
        cltape_refuse(&error);
    return cltape_refuse(cause);
}

static int run_suite(struct cltape_suite *suite)
{
    struct cltape_error error;
    int signal = 0;
    if (!open_targets(suite->targets, &error))
        return refuse_target(suite, &error);
    g_autoptr(cltape_device_list) fallback =
        fallback_text ? cltape_device_list_open(fallback_text, false, &error) : NULL;
    suite->options.fallback = fallback;
    if ((fallback_text && !fallback) || !cltape_suite_find_cases(suite, &error))
        return cltape_refuse(&error);
    cltape_suite_warn_of_unused(suite);
    if (!suite->cases->len)
        cltape_say("warning: shard %s has no case, since there are more shards than cases", shard);
    bool has_run = cltape_suite_run(suite, &signal, &error);
    struct cltape_suite_totals totals = cltape_suite_totals(suite->cases, 0, suite->shards == 1);
    if (!updates && totals.counts[CLTAPE_CASE_FAIL])
        cltape_suite_explain_unapplied(suite);
    int status = cltape_suite_report(&totals);
    if (!has_run)
        return cltape_refuse(&error);
    if (signal)
        cltape_say(database ? "interrupted; the same command with --resume goes on from here"
                            : "interrupted; with --db FILE, a run can be resumed");
    return signal    ? CLTAPE_EXIT_BY_SIGNAL + signal
           : updates ? update(suite, &totals, status)
                     : status;
}

static struct cltape_expectations *read_expectations(const char *folder, struct cltape_error *error)
{
    if (expectations_path)
        return cltape_expectations_read(expectations_path, updates, error);
    g_autofree char *path = cltape_expectations_locate(folder, error);
    return path ? cltape_expectations_read(path, true, error) : NULL;
}

static int run(char **operands)
{
    struct cltape_error error;
    g_autofree char *words = cltape_flags_as_words();
    g_autoptr(GPtrArray) device_lists =
        g_ptr_array_new_with_free_func((GDestroyNotify)cltape_device_list_destroy);
    struct cltape_suite suite = {
        .folder = operands[0],
        .targets = device_lists,
        .settings = words,
        .jobs = 1,
        .time_limit = USUAL_TIME_LIMIT,
        .has_fresh_caches = has_fresh_caches,
        .database = database,
        .run_name = run_name,
        .names_expectations = expectations_path,
        .resumes = resumes,
        .updates = updates,
        .describe = describe,
        .print_case = cltape_wants_json ? NULL : cltape_case_print,
        .say = cltape_say,
    };
    g_autoptr(GPtrArray) rules =
        read_options(&suite, &error) ? cltape_quirks_load(true, &error) : NULL;
    g_autoptr(cltape_expectations) expectations =
        rules ? read_expectations(suite.folder, &error) : NULL;
    if (!expectations || !cltape_suite_check_outputs(database, expectations->path, &error) ||
        (updates && !cltape_output_file_check(expectations->path, CLTAPE_FILE_OTHER, NULL, &error)))
        return cltape_refuse(&error);
    g_autoptr(cltape_source_tree) tree = suite.sources =
        cltape_flags.sources ? cltape_source_tree_read(cltape_flags.sources, &error) : NULL;
    if (cltape_flags.sources && !tree)
        return cltape_refuse(&error);
    suite.options.rules = rules;
    suite.expectations = expectations;
    int status = run_suite(&suite);
    cltape_suite_release(&suite);
    return status;
}

const struct cltape_command cltape_suite_command = {
    .name = "suite",
    .operands = "DIR",
    .summary = "Replay a folder of traces on some targets, and hold them to their expectations.",
    .examples = "  cltape suite traces --on gpu --on pocl.icd -j 4 --junit junit.xml\n"
                "  cltape suite traces --on gpu --update\n"
                "  cltape suite traces --on gpu --sources data/kernels\n"
                "  cltape suite traces --on gpu --shard 2/8 --db shard-2.db --resume\n",
    .operand_count = 1,
    .options = options,
    .run = run,
};
