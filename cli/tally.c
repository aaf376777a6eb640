#include "cli/tally.h"

#include "analysis/pages/suite_pages.h"
#include "analysis/traces/new_trace.h"

char *cltape_junit_path, *cltape_html_path;

static const int statuses[] = {
    [CLTAPE_SUITE_PASSED] = CLTAPE_EXIT_OK,
    [CLTAPE_SUITE_FAILED] = CLTAPE_EXIT_DIFFERENT,
    [CLTAPE_SUITE_BROKEN] = CLTAPE_EXIT_BAD_INPUT,
    [CLTAPE_SUITE_IDLE] = CLTAPE_EXIT_UNSUPPORTED,
};

static bool differs(const char *path, const char *other, struct cltape_error *error)
{
    g_autofree char *first = path ? g_canonicalize_filename(path, NULL) : NULL;
    g_autofree char *second = other ? g_canonicalize_filename(other, NULL) : NULL;
    return !path || !other || !(g_str_equal(first, second) || cltape_is_same_file(path, other)) ||
           CLTAPE_FAIL(error, "%s would be overwritten; give each file a name of its own", other);
}

bool cltape_tally_spares(const char *path, struct cltape_error *error)
{
    return differs(cltape_junit_path, path, error) && differs(cltape_html_path, path, error);
}

bool cltape_tally_check_paths(const char *database, struct cltape_error *error)
{
    return differs(cltape_html_path, cltape_junit_path, error) &&
           cltape_tally_spares(database, error) &&
           (!cltape_junit_path || cltape_new_page_check(cltape_junit_path, error)) &&
           (!cltape_html_path || cltape_new_page_check(cltape_html_path, error));
}

static enum cltape_tone tone_of(enum cltape_case_outcome outcome)
{
    return outcome == CLTAPE_CASE_PASS           ? CLTAPE_TONE_GOOD
           : cltape_case_outcome_is_bad(outcome) ? CLTAPE_TONE_BAD
                                                 : CLTAPE_TONE_ODD;
}

void cltape_case_print(const struct cltape_case *item)
{
    g_autofree char *summary = g_strdelimit(cltape_case_describe(item), "\n", ' ');
    cltape_print_in(tone_of(item->outcome), cltape_case_outcome_name(item->outcome));
    cltape_print(": %s on %s%s\n", item->trace, cltape_case_place(item),
                 item->is_resumed ? " (from the earlier run)" : "");
    if (item->outcome != CLTAPE_CASE_PASS || *item->message)
        cltape_print("  %s\n", summary);
    fflush(stdout);
}

static json_t *case_json(const struct cltape_case *item)
{
    json_t *report = json_loads(item->report, 0, NULL);
    return json_pack(
        "{so so so ss so so so sf sb so}", "trace", cltape_json_text(item->trace), "target",
        cltape_json_text(item->target), "device", cltape_json_text_or_null(item->device), "outcome",
        cltape_case_outcome_name(item->outcome), "verdict", cltape_json_text_or_null(item->verdict),
        "message", cltape_json_text_or_null(item->message), "reason",
        cltape_json_text_or_null(item->reason), "seconds", (double)item->milliseconds / 1000,
        "resumed", item->is_resumed, "report", report ? report : json_null());
}

static json_t *tally_json(const struct cltape_suite_tally *tally, const char *shortfall)
{
    json_t *counts = json_object(), *cases = json_array();
    for (enum cltape_case_outcome outcome = 0; outcome < CLTAPE_CASE_OUTCOME_COUNT; outcome++)
        json_object_set_new(counts, cltape_case_outcome_name(outcome),
                            cltape_json_count(tally->counts[outcome]));
    for (guint i = 0; i < tally->cases->len; i++)
        json_array_append_new(cases, case_json(tally->cases->pdata[i]));
    return json_pack("{ss? so so so}", "result",
                     tally->cases->len ? cltape_suite_state_name(cltape_suite_state(tally)) : NULL,
                     "shortfall", cltape_json_text(shortfall), "counts", counts, "cases", cases);
}

static bool write_page(const char *path, GString *(*create)(const struct cltape_suite_tally *),
                       const struct cltape_suite_tally *tally)
{
    struct cltape_error error;
    g_autoptr(GString) text = path ? create(tally) : NULL;
    return !text || cltape_new_file_write(path, text, false, &error) || !cltape_refuse(&error);
}

bool cltape_tally_write_pages(const struct cltape_suite_tally *tally)
{
    bool has_junit = write_page(cltape_junit_path, cltape_junit_create, tally);
    return write_page(cltape_html_path, cltape_matrix_create, tally) && has_junit;
}

int cltape_tally_report(const struct cltape_suite_tally *tally, bool as_json)
{
    g_autofree char *counts = cltape_suite_counts(tally),
                    *shortfall = cltape_suite_shortfall(tally);
    bool has_pages = cltape_tally_write_pages(tally);
    if (as_json)
        cltape_print_json(tally_json(tally, shortfall));
    else
        cltape_print("%u case%s: %s\n", COUNTED(tally->cases->len), counts);
    fflush(stdout);
    if (shortfall)
        cltape_say("%s", shortfall);
    return has_pages ? statuses[cltape_suite_state(tally)] : CLTAPE_EXIT_BAD_INPUT;
}
