#include "analysis/faults/timing.h"
#include "analysis/results/results.h"
#include "analysis/sources/sources.h"
#include "cli/options.h"
#include "cli/replay_report.h"
#include "cli/sources_option.h"

static char *target_text, *fallback_text, **replacements, *dump_folder, *database;
static gboolean only_checks, profiles, has_fresh_cache;

static const GOptionEntry options[] = {
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text,
     "Replay on this driver or device, not on the one most like the recorded one", "TARGET"},
    {"check", 0, 0, G_OPTION_ARG_NONE, &only_checks, "Only say what the target lacks", NULL},
    CLTAPE_TIMEOUT_OPTION,
    CLTAPE_REPEAT_OPTION("Replay N times, and count the matches"),
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_ADAPTATION_OPTIONS,
    CLTAPE_SOURCES_OPTION,
    CLTAPE_SANDBOX_OPTION,
    CLTAPE_QUIRK_OPTIONS,
    CLTAPE_FALLBACK_OPTION(fallback_text),
    {"replace-program", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &replacements,
     "Build a program, named by its number or a kernel, from this source", "[PROGRAM=]FILE"},
    {"fresh-cache", 0, 0, G_OPTION_ARG_NONE, &has_fresh_cache,
     "Keep the driver from the kernels that it has compiled before", NULL},
    {"profile", 0, 0, G_OPTION_ARG_NONE, &profiles,
     "Show each kernel's time on the device, from further replays", NULL},
    {"dump-outputs", 0, 0, G_OPTION_ARG_FILENAME, &dump_folder,
     "Write each output here: raw, and images also as PNG", "FOLDER"},
    {"db", 0, 0, G_OPTION_ARG_FILENAME, &database,
     "Add the run to this results file, for errors and query", "FILE"},
    CLTAPE_JSON_OPTION,
    {0},
};

enum {
    FEWEST_RUNS = 3
};

static const double ns_per_ms = 1e6;

static json_t *timing_json(const struct cltape_kernel_timing *timing)
{
    return json_pack("{so so so so so}", "kernel", cltape_json_text(timing->kernel), "launches",
                     cltape_json_count(timing->launches), "ns",
                     cltape_json_count((uint64_t)timing->ns.median), "low_ns",
                     cltape_json_count((uint64_t)timing->ns.low), "high_ns",
                     cltape_json_count((uint64_t)timing->ns.high));
}

static void print_timings(const GArray *timings, unsigned runs)
{
    cltape_print("  time on the device, as the median of %u runs:\n  %12s %23s %9s  %s\n", runs,
                 "ms", "range", "launches", "kernel");
    for (guint i = 0; i < timings->len; i++) {
        const struct cltape_kernel_timing *timing =
            &g_array_index(timings, struct cltape_kernel_timing, i);
        g_autofree char *range =
            g_strdup_printf("%.3f-%.3f", timing->ns.low / ns_per_ms, timing->ns.high / ns_per_ms);
        cltape_print("  %12.3f %23s %9" PRIu64 "  %s\n", timing->ns.median / ns_per_ms, range,
                     timing->launches, timing->kernel);
    }
}

/* Times the kernels in further replays and adds the times to the replay's report. It also prints
 * them, unless JSON is asked for. */
static bool add_profile(struct cltape_replay_setup setup, json_t *report,
                        struct cltape_error *error)
{
    g_auto(cltape_session) session = {.prescan = setup.prescan, .options = *setup.options};
    unsigned runs = MAX(setup.options->repeat, FEWEST_RUNS);
    g_autofree char *reason = NULL;
    g_autoptr(GArray) timings = cltape_time_kernels(&session, setup.device_list, runs, &reason);
    if (!timings) {
        *error = session.error;
        return false;
    }
    json_t *list = json_array();
    for (guint i = 0; i < timings->len; i++)
        json_array_append_new(list,
                              timing_json(&g_array_index(timings, struct cltape_kernel_timing, i)));
    json_object_set_new(report, "profile", list);
    if (reason)
        cltape_say("no kernel was timed: %s", reason);
    else if (!cltape_wants_json)
        print_timings(timings, runs);
    return true;
}

/* What the replays of all the traces on the command line share. */
struct replay_batch {
    struct cltape_device_list *device_list;
    struct cltape_replay_options settings;
    struct cltape_results *results; /* or NULL */
    json_t *reports;
    struct cltape_prescan *first;    /* of the first trace, if it could be read */
    struct cltape_source_tree *tree; /* or NULL */
};

/* A difference outranks "cannot run", so that `git bisect run` does not skip over it. */
static int worse(int a, int b)
{
    static const int ranking[] = {CLTAPE_EXIT_BAD_INPUT, CLTAPE_EXIT_DIFFERENT,
                                  CLTAPE_EXIT_UNSUPPORTED};
    for (size_t i = 0; i < G_N_ELEMENTS(ranking); i++)
        if (a == ranking[i] || b == ranking[i])
            return ranking[i];
    return CLTAPE_EXIT_OK;
}

static int replay_one(struct replay_batch *batch, const char *trace, bool is_alone)
{
    struct cltape_replay_options settings = batch->settings;
    g_autofree char *name = g_path_get_basename(trace);
    g_autofree char *own_folder = dump_folder ? g_build_filename(dump_folder, name, NULL) : NULL;
    settings.dump_folder = is_alone ? dump_folder : own_folder;
    struct cltape_error error;
    g_autoptr(cltape_prescan) prescan =
        batch->first ? g_steal_pointer(&batch->first) : cltape_prescan_create(trace, &error);
    g_autofree char *unknown =
        prescan && is_alone ? cltape_ignored_kernels_check(&settings, prescan) : NULL;
    if (unknown)
        return CLTAPE_REFUSE("%s", unknown);
    g_autoptr(cltape_source_changes) changes =
        prescan && batch->tree ? cltape_sources_match(batch->tree, prescan, &error) : NULL;
    if (batch->tree && !(settings.sources = changes))
        return cltape_refuse(&error);
    struct cltape_replay_setup setup = {prescan, batch->device_list, &settings};
    g_autoptr(cltape_replay) replay = prescan ? cltape_replay_run(setup, &error) : NULL;
    if (!replay)
        return cltape_refuse(&error);

    json_t *report = cltape_replay_json(trace, replay);
    if (changes)
        json_object_set_new(report, "sources", cltape_sources_json(changes));
    json_array_append_new(batch->reports, report);
    if (!cltape_wants_json)
        cltape_replay_print(trace, replay);
    if (profiles && replay->findings.verdict != CLTAPE_VERDICT_UNSUPPORTED &&
        !add_profile(setup, report, &error))
        return cltape_refuse(&error);
    g_autofree char *report_text = json_dumps(report, JSON_COMPACT);
    struct cltape_run_row run = {trace, batch->device_list->target->text, replay, report_text};
    if (batch->results && !cltape_results_add(batch->results, &run, &error))
        return cltape_refuse(&error);
    return cltape_verdict_status(replay->findings.verdict);
}

static int replay_all(struct replay_batch *batch, char **traces)
{
    int status = CLTAPE_EXIT_OK;
    batch->reports = json_array();
    /* These options make folders that must be tidied up even after Ctrl-C. */
    if (dump_folder || has_fresh_cache)
        cltape_workers_survive_interruption();
    for (char **trace = traces; *trace && !cltape_workers_interruption(); trace++)
        status = worse(status, replay_one(batch, *trace, !traces[1]));
    json_t *document = traces[1] ? batch->reports : json_array_get(batch->reports, 0);
    if (cltape_wants_json && document)
        cltape_print_json(json_incref(document));
    json_decref(batch->reports);
    int signal = cltape_workers_interruption();
    return signal ? CLTAPE_EXIT_BY_SIGNAL + signal : status;
}

static struct cltape_device_list *begin_device_list(struct cltape_target *target,
                                                    struct cltape_error *error)
{
    if (!target || (has_fresh_cache && !cltape_target_isolate_cache(target, error)))
        return NULL;
    target->shares_cache = false; /* The traces may have nothing to do with each other. */
    return cltape_device_list_begin(target, CLTAPE_DEVICE_LIST_QUICK, CLTAPE_DEVICE_LIST_SECONDS,
                                    error);
}

static int run(char **traces)
{
    struct cltape_error error;
    struct cltape_replay_options settings = {
        .only_checks = only_checks,
        .replacements = replacements,
        .keeps_results = database,
    };
    if (only_checks && profiles)
        return CLTAPE_REFUSE("--check runs no kernel, so --profile has nothing to time; give one");
    g_autoptr(GPtrArray) rules =
        cltape_flags_parse(&settings, &error) ? cltape_quirks_load(true, &error) : NULL;
    g_autoptr(cltape_target) target = rules ? cltape_target_parse(target_text, &error) : NULL;
    g_autoptr(cltape_device_list) device_list = begin_device_list(target, &error);
    g_autoptr(cltape_target) second =
        device_list && fallback_text ? cltape_target_parse(fallback_text, &error) : NULL;
    g_autoptr(cltape_device_list) fallback = begin_device_list(second, &error);
    if (!device_list || (fallback_text && !fallback))
        return cltape_refuse(&error);
    g_autoptr(cltape_prescan) first = cltape_prescan_create(traces[0], &error);
    if (!cltape_device_list_finish(device_list, &error) ||
        (fallback && !cltape_device_list_finish(fallback, &error)))
        return cltape_refuse(&error);
    g_autoptr(cltape_source_tree) tree =
        cltape_flags.sources ? cltape_source_tree_read(cltape_flags.sources, &error) : NULL;
    if (cltape_flags.sources && !tree)
        return cltape_refuse(&error);
    g_autoptr(cltape_results) results = database ? cltape_results_open(database, &error) : NULL;
    if (database && !results)
        return cltape_refuse(&error);
    settings.rules = rules;
    settings.fallback = fallback;
    return replay_all(
        &(struct replay_batch){device_list, settings, results, NULL, g_steal_pointer(&first), tree},
        traces);
}

const struct cltape_command cltape_replay_command = {
    .name = "replay",
    .operands = "TRACE...",
    .summary = "Re-execute traces and compare with what was recorded.",
    .examples = "  cltape replay app.cltape\n"
                "  cltape replay app.cltape --on rusticl.icd,RUSTICL_ENABLE=llvmpipe --check\n"
                "  cltape replay app.cltape --build-options=-cl-opt-disable --dump-outputs out\n"
                "  cltape replay app.cltape --sources ~/app/kernels\n"
                "  cltape replay *.cltape --on gpu --db results.db --json\n",
    .operand_count = 1,
    .takes_more_operands = true,
    .options = options,
    .run = run,
};
