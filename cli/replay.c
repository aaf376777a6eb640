#include "analysis/results/results.h"
#include "cli/quirks.h"
#include "cli/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *target_text, *fallback_text, *timeout_text, *repeat_text, *tolerance_text,
    *untyped_text;
static char *programs_from, *build_options, **replacements, *dump_folder, *database;
static gboolean only_checks, is_strict, may_change_local_size, is_exact, as_json;

static const GOptionEntry options[] = {
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text,
     "Replay on this driver or device, not on the one most like the recorded one", "TARGET"},
    {"check", 0, 0, G_OPTION_ARG_NONE, &only_checks, "Only say what the target lacks", NULL},
    {"timeout", 0, 0, G_OPTION_ARG_STRING, &timeout_text,
     "Call it a hang if one call takes longer (default: 300 + 10 times what it took before)",
     "SECONDS"},
    {"repeat", 0, 0, G_OPTION_ARG_STRING, &repeat_text, "Replay N times, and count the matches",
     "N"},
    {"tolerance", 0, 0, G_OPTION_ARG_STRING, &tolerance_text,
     "Allow such differences: 1e-4, 0.5%, 8ulp, abs=1e-6, int=1; several between commas", "LIMITS"},
    {"exact", 0, 0, G_OPTION_ARG_NONE, &is_exact, "Allow no difference, even on another driver",
     NULL},
    {"untyped-as", 0, 0, G_OPTION_ARG_STRING, &untyped_text,
     "Compare bytes of no known type as this one, such as float", "TYPE"},
    {"strict", 0, 0, G_OPTION_ARG_NONE, &is_strict, "Adapt nothing to the target", NULL},
    {"any-local-size", 0, 0, G_OPTION_ARG_NONE, &may_change_local_size,
     "Shrink work-groups that are too large, though that can change what a kernel means", NULL},
    {"programs-from", 0, 0, G_OPTION_ARG_FILENAME, &programs_from,
     "Rebuild foreign binaries from the sources in this trace", "TRACE"},
    CLTAPE_QUIRK_OPTIONS,
    {"fallback", 0, 0, G_OPTION_ARG_FILENAME, &fallback_text,
     "Run the kernels that quirk rules name for it on this device", "TARGET"},
    {"build-options", 0, 0, G_OPTION_ARG_FILENAME, &build_options, "Add these to every build",
     "OPTIONS"},
    {"replace-program", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &replacements,
     "Build a program, named by its number or a kernel, from this source", "[PROGRAM=]FILE"},
    {"dump-outputs", 0, 0, G_OPTION_ARG_FILENAME, &dump_folder,
     "Write each output here: raw, and images also as PNG", "FOLDER"},
    {"db", 0, 0, G_OPTION_ARG_FILENAME, &database,
     "Add the run to this results file, for errors and query", "FILE"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
    {0},
};

struct session {
    struct cltape_survey *survey;
    struct cltape_replay_options settings;
    struct cltape_results *results; /* or NULL */
    json_t *reports;
    struct cltape_outline *first; /* of the first trace, if it could be read */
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

static int replay_one(struct session *session, const char *trace, bool is_alone)
{
    struct cltape_replay_options settings = session->settings;
    g_autofree char *name = g_path_get_basename(trace);
    g_autofree char *own_folder = dump_folder ? g_build_filename(dump_folder, name, NULL) : NULL;
    settings.dump_folder = is_alone ? dump_folder : own_folder;
    struct cltape_error error;
    g_autoptr(cltape_outline) outline =
        session->first ? g_steal_pointer(&session->first) : cltape_outline_create(trace, &error);
    g_autoptr(cltape_replay) replay =
        outline ? cltape_replay_run(outline, session->survey, &settings, &error) : NULL;
    if (!replay)
        return cltape_refuse(&error);

    json_t *report = cltape_verdict_json(trace, replay);
    json_array_append_new(session->reports, report);
    if (!as_json)
        cltape_verdict_print(trace, replay);
    g_autofree char *report_text = json_dumps(report, JSON_COMPACT);
    struct cltape_run run = {trace, session->survey->target->text, replay, report_text};
    if (session->results && !cltape_results_add(session->results, &run, &error))
        return cltape_refuse(&error);
    return cltape_verdict_status(replay->findings.verdict);
}

static int replay_all(struct session *session, char **traces)
{
    int status = CLTAPE_EXIT_OK;
    session->reports = json_array();
    for (char **trace = traces; *trace; trace++)
        status = worse(status, replay_one(session, *trace, !traces[1]));
    json_t *document = traces[1] ? session->reports : json_array_get(session->reports, 0);
    if (as_json && document)
        cltape_print_json(json_incref(document));
    json_decref(session->reports);
    return status;
}

static bool parse_limits(struct cltape_replay_options *settings, struct cltape_error *error)
{
    char *end;
    if (timeout_text) {
        settings->timeout = g_ascii_strtod(timeout_text, &end);
        if (*end || !isfinite(settings->timeout) || settings->timeout <= 0)
            return CLTAPE_FAIL(error, "--timeout needs a number of seconds above 0, not '%s'",
                               timeout_text);
    }
    guint64 repeat = 1;
    if (repeat_text && !g_ascii_string_to_unsigned(repeat_text, 10, 1, G_MAXINT, &repeat, NULL))
        return CLTAPE_FAIL(error, "--repeat needs a whole number above 0, not '%s'", repeat_text);
    settings->repeat = (unsigned)repeat;
    return true;
}

static bool parse_tolerance(struct cltape_tolerance *tolerance, struct cltape_error *error)
{
    tolerance->is_exact = is_exact;
    if (is_exact && tolerance_text)
        return CLTAPE_FAIL(error, "--exact and --tolerance contradict each other; give one");
    tolerance->untyped = untyped_text ? cltape_element_named(untyped_text) : 0;
    if (untyped_text && !cltape_elements[tolerance->untyped].nature)
        return CLTAPE_FAIL(error, "--untyped-as needs a type such as float, half or uint, not '%s'",
                           untyped_text);
    return !tolerance_text || cltape_tolerance_parse(tolerance_text, tolerance, error);
}

static struct cltape_survey *begin_survey(const struct cltape_target *target,
                                          struct cltape_error *error)
{
    return target ? cltape_survey_begin(target, CLTAPE_SURVEY_QUICK, CLTAPE_SURVEY_SECONDS, error)
                  : NULL;
}

static int run(char **traces)
{
    struct cltape_error error;
    struct cltape_replay_options settings = {
        .only_checks = only_checks,
        .is_strict = is_strict,
        .may_change_local_size = may_change_local_size,
        .programs_from = programs_from,
        .build_options = build_options,
        .replacements = replacements,
        .keeps_results = database,
    };
    if (is_strict && may_change_local_size) {
        cltape_say("--strict and --any-local-size contradict each other; give one");
        return CLTAPE_EXIT_BAD_INPUT;
    }
    bool is_sound = parse_limits(&settings, &error) && parse_tolerance(&settings.tolerance, &error);
    g_autoptr(GPtrArray) rules = is_sound ? cltape_quirks_load(&error) : NULL;
    g_autoptr(cltape_target) target = rules ? cltape_target_parse(target_text, &error) : NULL;
    g_autoptr(cltape_survey) survey = begin_survey(target, &error);
    g_autoptr(cltape_target) second =
        survey && fallback_text ? cltape_target_parse(fallback_text, &error) : NULL;
    g_autoptr(cltape_survey) fallback = begin_survey(second, &error);
    if (!survey || (fallback_text && !fallback))
        return cltape_refuse(&error);
    g_autoptr(cltape_outline) first = cltape_outline_create(traces[0], &error);
    if (!cltape_survey_finish(survey, &error) ||
        (fallback && !cltape_survey_finish(fallback, &error)))
        return cltape_refuse(&error);
    g_autoptr(cltape_results) results = database ? cltape_results_open(database, &error) : NULL;
    if (database && !results)
        return cltape_refuse(&error);
    settings.rules = rules;
    settings.fallback = fallback;
    return replay_all(&(struct session){survey, settings, results, NULL, g_steal_pointer(&first)},
                      traces);
}

const struct cltape_command cltape_replay_command = {
    .name = "replay",
    .operands = "TRACE...",
    .summary = "Re-execute traces and compare with what was recorded.",
    .examples = "  cltape replay app.cltape\n"
                "  cltape replay app.cltape --on rusticl.icd,RUSTICL_ENABLE=llvmpipe --check\n"
                "  cltape replay app.cltape --build-options=-cl-opt-disable --dump-outputs out\n"
                "  cltape replay *.cltape --on gpu --db results.db --json\n",
    .least_operands = 1,
    .most_operands = G_MAXINT,
    .options = options,
    .run = run,
};
