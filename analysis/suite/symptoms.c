#include "analysis/suite/symptoms.h"

#include "analysis/results/cases.h"

#include <inttypes.h>
#include <string.h>

#define SEPARATOR " / "

static char *replace(const char *expression, const char *text, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(expression, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

/* Returns a message without its advice, which follows a semicolon or a full stop. Paths, addresses
 * and sizes differ between runs and machines, so they become wildcards. Characters that would end
 * an INI value are dropped. */
static char *stable_part(const char *message)
{
    g_autofree char *cause = replace("[;.] .*", message, "");
    g_autofree char *general =
        replace("\\S*/\\S*|\\b0x\\w{5,}|(?<!call )\\b\\d{4,}\\b", cause, "*");
    return g_strstrip(replace("[^!$-&(-:<-~]+", general, " "));
}

static void put_message(GString *list, const char *start, const char *message)
{
    g_autofree char *text = stable_part(message);
    g_string_append_printf(list, "%s%s", *text ? start : "", text);
}

/* A message has the form "what happened: what the compiler said". */
static void put_kind(GString *list, const struct cltape_findings *findings)
{
    const struct cltape_difference *first = &findings->first;
    g_autofree char *summary = replace(": .*", first->message, "");
    put_message(list, "",
                findings->verdict == CLTAPE_VERDICT_HANG ? "no return"
                : first->is_data                         ? "wrong data"
                : first->is_status || first->status      ? first->actual.text
                                                         : summary);
}

static void put_difference(GString *list, const struct cltape_findings *findings)
{
    const struct cltape_difference *first = &findings->first;
    const char *detail = strstr(first->message, ": ");
    put_kind(list, findings);
    if (first->kernel[0])
        put_message(list, SEPARATOR "kernel ", first->kernel);
    else
        put_message(list, SEPARATOR, first->function);
    g_string_append_printf(list, SEPARATOR "call %" PRIu64, first->call);
    put_message(list, " ", first->function);
    if (first->is_data && first->stats.wrong)
        g_string_append_printf(list,
                               SEPARATOR "%" PRIu64 " of %" PRIu64 " elements from offset %" PRIu64,
                               first->stats.wrong, first->stats.elements, first->offset);
    else if (first->is_data)
        g_string_append_printf(list, SEPARATOR "from offset %" PRIu64, first->offset);
    else if (detail)
        put_message(list, SEPARATOR, detail + 2);
    g_string_append_c(list, '\n');
}

static void put_running_kernel(GString *list, const struct cltape_findings *findings,
                               const char *kernel)
{
    g_autoptr(GString) line = g_string_new(NULL);
    put_kind(line, findings);
    put_message(line, SEPARATOR "kernel ", kernel);
    cltape_symptoms_add(list, line->str, CLTAPE_SYMPTOM_WHOLE);
}

/* The call in which a kernel's crash is noticed depends on timing, so each kernel that was running
 * gives a symptom. */
static void put_crash(GString *list, const struct cltape_findings *findings)
{
    if (findings->current_kernel[0])
        put_running_kernel(list, findings, findings->current_kernel);
    for (size_t i = 0; i < CLTAPE_MOST_PENDING_LAUNCHES; i++)
        if (findings->pending_launches[i].launches)
            put_running_kernel(list, findings, findings->pending_launches[i].kernel);
    if (!list->len)
        put_difference(list, findings);
}

/* A difference that may not be the driver's fault, such as one from uninitialised memory, has no
 * steady extent, so its symptom ends with the call. */
static void put_refusal(GString *list, const struct cltape_findings *findings)
{
    for (uint32_t i = 0; i < findings->lacks.count; i++) {
        put_message(list, "the target lacks ", findings->lacks.lines[i].text);
        g_string_append_c(list, '\n');
    }
    if (findings->lacks.count)
        return;
    if (g_str_has_prefix(findings->reason, CLTAPE_IN_DOUBT))
        put_message(list, "in doubt: ", findings->reason + strlen(CLTAPE_IN_DOUBT));
    else
        put_message(list, "", findings->reason);
    g_string_append_c(list, '\n');
    if (!findings->first.is_data || !findings->first.message[0])
        return;
    g_autoptr(GString) difference = g_string_new(NULL);
    put_difference(difference, findings);
    cltape_symptoms_add(list, difference->str, CLTAPE_SYMPTOM_TO_CALL);
}

static bool has_unchecked_launches(const struct cltape_findings *findings)
{
    return findings->launches && !findings->launch_results_checked;
}

char *cltape_symptoms_list(const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    GString *list = g_string_new(NULL);
    switch (findings->verdict) {
    case CLTAPE_VERDICT_MATCH:
        if (!replay->is_complete)
            g_string_append_printf(list, "the trace is cut short after %" PRIu64 " calls\n",
                                   replay->recorded_calls);
        if (has_unchecked_launches(findings))
            g_string_append(list, "no result of a launch is compared\n");
        break;
    case CLTAPE_VERDICT_UNSUPPORTED:
        put_refusal(list, findings);
        break;
    case CLTAPE_VERDICT_CRASH:
        put_crash(list, findings);
        break;
    default:
        put_difference(list, findings);
    }
    return g_string_free(list, false);
}

char *cltape_left_out_list(const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    const struct cltape_remarks *objects = &findings->uninitialised;
    GString *list = g_string_new(NULL);
    if (findings->verdict != CLTAPE_VERDICT_MATCH)
        return g_string_free(list, false);
    if (!replay->is_complete)
        g_string_append_printf(list, "all after call %" PRIu64 ", where the trace is cut short\n",
                               replay->recorded_calls);
    if (has_unchecked_launches(findings))
        g_string_append_printf(list, "the results of %s%" PRIu64 " launch%s\n",
                               findings->launches == 1 ? "its " : "all ", findings->launches,
                               findings->launches == 1 ? "" : "es");
    if (findings->uninitialised_bytes)
        g_string_append_printf(list, "%" PRIu64 " uninitialised byte%s of %s%s\n",
                               findings->uninitialised_bytes,
                               findings->uninitialised_bytes == 1 ? "" : "s",
                               objects->count ? objects->lines[0].text : "its outputs",
                               objects->count > 1 ? " and other objects" : "");
    if (findings->ignored_outputs)
        g_string_append_printf(list, "what ignored kernels changed in %" PRIu64 " output%s\n",
                               findings->ignored_outputs,
                               findings->ignored_outputs == 1 ? "" : "s");
    return g_string_free(list, false);
}

void cltape_symptoms_add(GString *list, const char *symptoms, enum cltape_symptom_detail detail)
{
    g_auto(GStrv) lines = cltape_split_lines(symptoms);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, SEPARATOR, (int)detail + 1);
        if (g_strv_length(parts) > detail)
            g_clear_pointer(&parts[detail], g_free);
        g_autofree char *shortened = g_strjoinv(SEPARATOR, parts);
        g_auto(GStrv) present = cltape_split_lines(list->str);
        if (!g_strv_contains((const char *const *)present, shortened))
            g_string_append_printf(list, "%s\n", shortened);
    }
}

/* An error that has no name is given by its number. */
bool cltape_symptoms_find_error(const char *symptoms, char **error, char **function)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^(CL_(?!SUCCESS|BUILD_SUCCESS|COMPLETE)\\w+|error -?[\\d*]+)" SEPARATOR
                    ".*?" SEPARATOR "call \\d+ (\\w+)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, symptoms, 0, &match))
        return false;
    *error = g_match_info_fetch(match, 1);
    *function = g_match_info_fetch(match, 2);
    return true;
}

/* Returns the words of a text in lower case, with one space before and after each. */
static char *words_of(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autofree char *padded = g_strconcat(" ", lower, " ", NULL);
    return replace("[^a-z0-9_*?]+", padded, " ");
}

static bool is_named(const char *symptom, char *const *patterns)
{
    g_autofree char *words = words_of(symptom);
    for (; *patterns; patterns++) {
        g_autofree char *wanted = words_of(*patterns);
        g_autofree char *glob = g_strconcat("*", wanted, "*", NULL);
        if (wanted[1] && g_pattern_match_simple(glob, words))
            return true;
    }
    return false;
}

/* A crash has a symptom for each kernel that was running, and naming one of them is enough. */
bool cltape_symptoms_are_named(const char *symptoms, enum cltape_verdict verdict,
                               const char *patterns)
{
    g_auto(GStrv) lines = cltape_split_lines(symptoms);
    g_auto(GStrv) names = cltape_split_lines(patterns);
    guint named = 0;
    for (char **line = lines; *line; line++)
        named += is_named(*line, names);
    return named && (verdict == CLTAPE_VERDICT_CRASH || named == g_strv_length(lines));
}
