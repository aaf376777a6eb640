#include "cli/suite_report.h"

#include "analysis/pages/suite_pages.h"
#include "common/output.h"

char *cltape_junit_path, *cltape_html_path;

static const int statuses[] = {
    [CLTAPE_SUITE_PASSED] = CLTAPE_EXIT_OK,
    [CLTAPE_SUITE_FAILED] = CLTAPE_EXIT_DIFFERENT,
    [CLTAPE_SUITE_BROKEN] = CLTAPE_EXIT_BAD_INPUT,
    [CLTAPE_SUITE_IDLE] = CLTAPE_EXIT_UNSUPPORTED,
};

/* The check of an output file goes by what the file holds, so it cannot protect one that does not
 * exist yet. */
static bool are_distinct(const char *const *paths, size_t count, struct cltape_error *error)
{
    for (size_t second = 1; second < count; second++)
        for (size_t first = 0; first < second; first++)
            if (paths[first] && paths[second] && cltape_is_same_file(paths[first], paths[second]))
                return CLTAPE_FAIL(error,
                                   "%s would be overwritten; give each file a name of its own",
                                   paths[second]);
    return true;
}

static bool can_write(const char *path, enum cltape_file_kind kind, struct cltape_error *error)
{
    return !path || cltape_output_file_check(path, kind, NULL, error);
}

bool cltape_suite_check_outputs(const char *database, const char *expectations,
                                struct cltape_error *error)
{
    const char *const paths[] = {cltape_html_path, cltape_junit_path, database, expectations};
    return are_distinct(paths, G_N_ELEMENTS(paths), error) &&
           can_write(cltape_junit_path, CLTAPE_FILE_JUNIT, error) &&
           can_write(cltape_html_path, CLTAPE_FILE_PAGE, error) &&
           can_write(database, CLTAPE_FILE_RESULTS, error);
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
    cltape_print(": %s on %s%s\n", item->trace, cltape_case_target_name(item),
                 item->is_resumed ? " (from the earlier run)" : "");
    if (item->outcome != CLTAPE_CASE_PASS || *item->message)
        cltape_print("  %s\n", summary);
    g_autofree char *details = cltape_case_details(item);
    g_auto(GStrv) lines = cltape_split_lines(details);
    for (char **line = lines; *line; line++)
        cltape_print("  %s\n", *line);
    fflush(stdout);
}

static json_t *lines_json(const char *text)
{
    json_t *list = json_array();
    g_auto(GStrv) lines = cltape_split_lines(text);
    for (char **line = lines; *line; line++)
        json_array_append_new(list, cltape_json_text(*line));
    return list;
}

static json_t *case_json(const struct cltape_case *item)
{
    json_t *report = json_loads(item->report, 0, NULL);
    return json_pack(
        "{so so so ss so so so so so sf sb so}", "trace", cltape_json_text(item->trace), "target",
        cltape_json_text(item->target), "device", cltape_json_text_or_null(item->device), "outcome",
        cltape_case_outcome_name(item->outcome), "verdict", cltape_json_text_or_null(item->verdict),
        "message", cltape_json_text_or_null(item->message), "symptoms", lines_json(item->symptoms),
        "left_out", lines_json(item->left_out), "reason", cltape_json_text_or_null(item->reason),
        "seconds", (double)item->milliseconds / 1000, "resumed", item->is_resumed, "report",
        report ? report : json_null());
}

static json_t *totals_json(const struct cltape_suite_totals *totals, const char *shortfall)
{
    json_t *counts = json_object(), *cases = json_array();
    for (enum cltape_case_outcome outcome = 0; outcome < CLTAPE_CASE_OUTCOME_COUNT; outcome++)
        json_object_set_new(counts, cltape_case_outcome_name(outcome),
                            cltape_json_count(totals->counts[outcome]));
    for (guint i = 0; i < totals->cases->len; i++)
        json_array_append_new(cases, case_json(totals->cases->pdata[i]));
    return json_pack("{ss? so so so}", "result",
                     totals->cases->len ? cltape_suite_state_name(cltape_suite_state(totals))
                                        : NULL,
                     "shortfall", cltape_json_text(shortfall), "counts", counts, "cases", cases);
}

static bool write_page(const char *path, enum cltape_file_kind kind,
                       GString *(*create)(const struct cltape_suite_totals *),
                       const struct cltape_suite_totals *totals)
{
    struct cltape_error error;
    g_autoptr(GString) text = path ? create(totals) : NULL;
    return !text || cltape_output_file_write(path, kind, CLTAPE_OUTPUT_PUBLIC, text, &error) ||
           !cltape_refuse(&error);
}

bool cltape_suite_write_pages(const struct cltape_suite_totals *totals)
{
    bool has_junit = write_page(cltape_junit_path, CLTAPE_FILE_JUNIT, cltape_junit_create, totals);
    return write_page(cltape_html_path, CLTAPE_FILE_PAGE, cltape_matrix_create, totals) &&
           has_junit;
}

int cltape_suite_report(const struct cltape_suite_totals *totals)
{
    g_autofree char *counts = cltape_suite_describe_counts(totals),
                    *shortfall = cltape_suite_shortfall(totals);
    bool has_pages = cltape_suite_write_pages(totals);
    if (cltape_wants_json)
        cltape_print_json(totals_json(totals, shortfall));
    else
        cltape_print("%u case%s: %s\n", COUNTED(totals->cases->len), counts);
    fflush(stdout);
    if (shortfall)
        cltape_say("%s", shortfall);
    return has_pages ? statuses[cltape_suite_state(totals)] : CLTAPE_EXIT_BAD_INPUT;
}
