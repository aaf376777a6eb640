#include "replayer/replay.h"
#include "cli/cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static char *target_text;
static char *timeout_text;
static gboolean as_json;

static const GOptionEntry options[] = {
    {"on", 0, 0, G_OPTION_ARG_FILENAME, &target_text,
     "Replay on this driver or device, not on the one most like the recorded one", "TARGET"},
    {"timeout", 0, 0, G_OPTION_ARG_STRING, &timeout_text,
     "Call it a hang if one call takes longer (default: 300 + 10 times what it took before)",
     "SECONDS"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
    {0},
};

static json_t *json_text_or_null(const char *text)
{
    return cltape_json_text(*text ? text : NULL);
}

static json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

static bool has_difference(const struct cltape_findings *findings)
{
    return findings->verdict != CLTAPE_VERDICT_MATCH && findings->first.message[0];
}

static bool lists_flights(const struct cltape_findings *findings)
{
    return findings->verdict == CLTAPE_VERDICT_CRASH || findings->verdict == CLTAPE_VERDICT_HANG;
}

static json_t *json_difference(const struct cltape_difference *first)
{
    return json_pack(
        "{so so so so so so so so}", "call", json_count(first->call), "function",
        json_text_or_null(first->function), "kernel", json_text_or_null(first->kernel), "object",
        json_text_or_null(first->object ? cltape_object_label(first->object).text : ""), "offset",
        first->is_data ? json_count(first->offset) : json_null(), "expected",
        first->is_data ? json_count(first->expected_byte) : json_text_or_null(first->expected.text),
        "actual",
        first->is_data ? json_count(first->actual_byte) : json_text_or_null(first->actual.text),
        "message", cltape_json_text(first->message));
}

static json_t *json_remarks(const struct cltape_remarks *remarks)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < remarks->count; i++)
        json_array_append_new(list, cltape_json_text(remarks->lines[i]));
    if (remarks->left_out)
        json_array_append_new(list, json_sprintf("and %" PRIu64 " more", remarks->left_out));
    return list;
}

static json_t *json_flights(const struct cltape_findings *findings)
{
    json_t *list = json_array();
    for (size_t i = 0; lists_flights(findings) && i < CLTAPE_MOST_FLIGHTS; i++)
        if (findings->flights[i].launches)
            json_array_append_new(list, cltape_json_text(findings->flights[i].kernel));
    return list;
}

static json_t *json_replay(const char *trace, const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    json_t *devices = json_array();
    for (guint i = 0; i < replay->devices->len; i++)
        json_array_append_new(devices, cltape_json_text(replay->devices->pdata[i]));

    json_t *document = json_object();
    json_object_set_new(document, "trace", cltape_json_text(trace));
    json_object_set_new(document, "verdict", json_string(cltape_verdict_name(findings->verdict)));
    json_object_set_new(document, "devices", devices);
    json_object_set_new(document, "calls", json_count(findings->calls));
    json_object_set_new(document, "outputs_checked", json_count(findings->outputs_checked));
    json_object_set_new(document, "uninitialised_bytes", json_count(findings->uninitialised_bytes));
    json_object_set_new(document, "first",
                        has_difference(findings) ? json_difference(&findings->first) : json_null());
    json_object_set_new(document, "kernels_in_flight", json_flights(findings));
    json_object_set_new(document, "reason", json_text_or_null(findings->reason));
    json_object_set_new(document, "adaptations", json_remarks(&findings->adaptations));
    json_object_set_new(document, "notes", json_remarks(&findings->notes));
    return document;
}

/* Prints a JSON list of strings, one a line, and releases it. */
static void print_each(const char *heading, json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        cltape_print("  %s: %s\n", heading, json_string_value(json_array_get(lines, i)));
    json_decref(lines);
}

static void print_replay(const char *trace, const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    const struct cltape_difference *first = &findings->first;
    cltape_print(
        "%s: %s (%" PRIu64 " of %" PRIu64 " calls replayed, %" PRIu64 " output%s checked)\n", trace,
        cltape_verdict_name(findings->verdict), findings->calls, replay->recorded_calls,
        findings->outputs_checked, findings->outputs_checked == 1 ? "" : "s");
    if (findings->reason[0])
        cltape_print("  %s\n", findings->reason);
    if (has_difference(findings))
        cltape_print("  call %" PRIu64 " %s: %s\n", first->call, first->function, first->message);
    if (has_difference(findings) && first->is_data && first->kernel[0])
        cltape_print("  last kernel that could write there: %s\n", first->kernel);
    print_each("kernel in flight", json_flights(findings));
    for (guint i = 0; i < replay->devices->len; i++)
        cltape_print("  device: %s\n", (const char *)replay->devices->pdata[i]);
    print_each("adapted", json_remarks(&findings->adaptations));
    if (findings->uninitialised_bytes)
        cltape_print("  not compared: %" PRIu64 " bytes that the program read but never wrote\n",
                     findings->uninitialised_bytes);
    print_each("note", json_remarks(&findings->notes));
    fflush(stdout);
}

static int status_of(enum cltape_verdict verdict)
{
    if (verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return CLTAPE_EXIT_UNSUPPORTED;
    return verdict == CLTAPE_VERDICT_MATCH ? CLTAPE_EXIT_OK : CLTAPE_EXIT_DIFFERENT;
}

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

static int replay_all(char **traces, struct cltape_survey *survey,
                      const struct cltape_replay_options *settings)
{
    int status = CLTAPE_EXIT_OK;
    json_t *documents = json_array();
    for (char **trace = traces; *trace; trace++) {
        struct cltape_error error;
        g_autoptr(cltape_replay) replay = cltape_replay_run(*trace, survey, settings, &error);
        status =
            worse(status, replay ? status_of(replay->findings.verdict) : cltape_refuse(&error));
        if (replay && as_json)
            json_array_append_new(documents, json_replay(*trace, replay));
        else if (replay)
            print_replay(*trace, replay);
    }
    json_t *document = traces[1] ? documents : json_array_get(documents, 0);
    if (as_json && document)
        cltape_print_json(json_incref(document));
    json_decref(documents);
    return status;
}

static bool parse_timeout(double *seconds, struct cltape_error *error)
{
    if (!timeout_text)
        return true;
    char *end;
    *seconds = g_ascii_strtod(timeout_text, &end);
    if (*end || !isfinite(*seconds) || *seconds <= 0)
        return CLTAPE_FAIL(error, "--timeout needs a number of seconds above 0, not '%s'",
                           timeout_text);
    return true;
}

static int run(char **traces)
{
    struct cltape_error error;
    struct cltape_replay_options settings = {0};
    if (!parse_timeout(&settings.timeout, &error))
        return cltape_refuse(&error);
    g_autoptr(cltape_target) target = cltape_target_parse(target_text, &error);
    if (!target)
        return cltape_refuse(&error);
    g_autoptr(cltape_survey) survey =
        cltape_survey_take(target, CLTAPE_SURVEY_QUICK, CLTAPE_SURVEY_SECONDS, &error);
    return survey ? replay_all(traces, survey, &settings) : cltape_refuse(&error);
}

const struct cltape_command cltape_replay_command = {
    .name = "replay",
    .operands = "TRACE...",
    .summary = "Re-execute traces and compare with what was recorded",
    .examples = "  cltape replay app.cltape\n"
                "  cltape replay app.cltape --on rusticl.icd,RUSTICL_ENABLE=llvmpipe\n"
                "  cltape replay *.cltape --on gpu --timeout 60 --json\n",
    .least_operands = 1,
    .most_operands = G_MAXINT,
    .options = options,
    .run = run,
};
