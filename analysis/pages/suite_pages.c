#include "analysis/pages/suite_pages.h"

#include "analysis/pages/markup.h"

enum element {
    NONE,
    FAILURE,
    ERROR,
    SKIPPED,
    ELEMENT_COUNT
};

static const char *const element_names[ELEMENT_COUNT] = {"", "failure", "error", "skipped"};

/* JUnit has no expected failure; test runners give it as skipped. */
static enum element element_of(enum cltape_case_outcome outcome)
{
    if (outcome == CLTAPE_CASE_ERROR || outcome == CLTAPE_CASE_PENDING ||
        outcome == CLTAPE_CASE_NO_DEVICE)
        return ERROR;
    return outcome == CLTAPE_CASE_PASS           ? NONE
           : cltape_case_outcome_is_bad(outcome) ? FAILURE
                                                 : SKIPPED;
}

struct junit_counts {
    unsigned tests, by_element[ELEMENT_COUNT];
    uint64_t milliseconds;
};

static void count(struct junit_counts *counts, enum element element, uint64_t milliseconds)
{
    counts->tests++;
    counts->by_element[element]++;
    counts->milliseconds += milliseconds;
}

static void put_start(GString *out, const char *element, const char *name,
                      const struct junit_counts *counts)
{
    cltape_markup(out,
                  "<%s name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\" "
                  "time=\"%.3f\">\n",
                  element, name, counts->tests, counts->by_element[FAILURE],
                  counts->by_element[ERROR], counts->by_element[SKIPPED],
                  (double)counts->milliseconds / 1000);
}

static const char *type_of(const struct cltape_case *item)
{
    if (item->outcome != CLTAPE_CASE_FAIL)
        return cltape_case_outcome_name(item->outcome);
    return cltape_case_verdict(item) == CLTAPE_VERDICT_MATCH ? "partial" : item->verdict;
}

static void put_case(GString *out, const struct cltape_case *item)
{
    enum element element = element_of(item->outcome);
    g_autofree char *summary = cltape_case_describe(item);
    g_autofree char *details = cltape_case_details(item);
    cltape_markup(out, "  <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">",
                  cltape_case_target_name(item), item->trace, (double)item->milliseconds / 1000);
    if (element == SKIPPED)
        cltape_markup(out, "<skipped message=\"%s: %s\"/>", cltape_case_outcome_name(item->outcome),
                      summary);
    else if (element)
        cltape_markup(out, "<%s type=\"%s\" message=\"%s\">%s\n%s</%s>", element_names[element],
                      type_of(item), summary, summary, details, element_names[element]);
    if (*item->device)
        cltape_markup(out, "<system-out>device: %s\n%s</system-out>", item->device,
                      element    ? ""
                      : *details ? details
                                 : item->message);
    g_string_append(out, "</testcase>\n");
}

static void put_target(GString *out, const GPtrArray *cases, const char *target,
                       struct junit_counts *all)
{
    g_autoptr(GString) body = g_string_new(NULL);
    struct junit_counts own = {0};
    for (guint i = 0; i < cases->len; i++) {
        const struct cltape_case *item = cases->pdata[i];
        if (!g_str_equal(cltape_case_target_name(item), target))
            continue;
        put_case(body, item);
        count(&own, element_of(item->outcome), item->milliseconds);
        count(all, element_of(item->outcome), item->milliseconds);
    }
    put_start(out, "testsuite", target, &own);
    g_string_append_printf(out, "%s</testsuite>\n", body->str);
}

/* Adds a test that errs, so that a CI system which reads only this file does not show green when
 * cases are missing. */
static void put_shortfall(GString *out, const char *shortfall, struct junit_counts *all)
{
    put_start(out, "testsuite", "cltape",
              &(struct junit_counts){.tests = 1, .by_element[ERROR] = 1});
    cltape_markup(out,
                  "  <testcase classname=\"cltape\" name=\"suite\"><error "
                  "message=\"%s\"/></testcase>\n</testsuite>\n",
                  shortfall);
    count(all, ERROR, 0);
}

GString *cltape_junit_create(const struct cltape_suite_totals *totals)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GHashTable) targets = g_hash_table_new(g_str_hash, g_str_equal);
    struct junit_counts all = {0};
    for (guint i = 0; i < totals->cases->len; i++) {
        const char *target = cltape_case_target_name(totals->cases->pdata[i]);
        if (g_hash_table_add(targets, (void *)target))
            put_target(body, totals->cases, target, &all);
    }
    g_autofree char *shortfall = cltape_suite_shortfall(totals);
    if (shortfall)
        put_shortfall(body, shortfall, &all);
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    put_start(out, "testsuites", "cltape", &all);
    g_string_append_printf(out, "%s</testsuites>\n", body->str);
    return out;
}

/* A column is represented by its first case. A case that had no device belongs to any column of its
 * target. */
static gboolean is_column_of(const void *column, const void *key)
{
    const struct cltape_case *first = column, *item = key;
    return g_str_equal(first->target, item->target) &&
           (!*item->device || g_str_equal(first->device, item->device));
}

static GPtrArray *list_columns(const GPtrArray *cases)
{
    GPtrArray *columns = g_ptr_array_new();
    for (int has_device = 1; has_device >= 0; has_device--)
        for (guint i = 0; i < cases->len; i++) {
            struct cltape_case *item = cases->pdata[i];
            if (!!*item->device == has_device &&
                !g_ptr_array_find_with_equal_func(columns, item, is_column_of, NULL))
                g_ptr_array_add(columns, item);
        }
    return columns;
}

static void put_cell(GString *page, const struct cltape_case *item)
{
    const char *outcome = cltape_case_outcome_name(item->outcome);
    g_autofree char *summary = cltape_case_describe(item);
    g_autofree char *details = cltape_case_details(item);
    g_auto(GStrv) lines = cltape_split_lines(details);
    bool is_pass = item->outcome == CLTAPE_CASE_PASS;
    if (is_pass && !*item->message && !*lines) {
        cltape_markup(page, "<span class=\"badge pass\">pass</span>");
        return;
    }
    cltape_markup(page, "<details%s><summary><span class=\"badge %s\">%s</span>%s</summary>%s",
                  cltape_case_outcome_is_bad(item->outcome) ? " open" : "", outcome, outcome,
                  is_pass ? " in part" : "", summary);
    for (char **line = lines; *line; line++)
        cltape_markup(page, "<br><small>%s</small>", *line);
    g_string_append(page, "</details>");
}

static void put_row(GString *page, struct cltape_case *const *cases, guint count,
                    const GPtrArray *columns)
{
    cltape_markup(page, "<tr><th>%s", cases[0]->trace);
    for (guint column = 0; column < columns->len; column++) {
        g_string_append(page, "<td>");
        for (guint i = 0, own; i < count; i++)
            if (g_ptr_array_find_with_equal_func((GPtrArray *)columns, cases[i], is_column_of,
                                                 &own) &&
                own == column)
                put_cell(page, cases[i]);
    }
    g_string_append_c(page, '\n');
}

GString *cltape_matrix_create(const struct cltape_suite_totals *totals)
{
    g_autofree char *counts = cltape_suite_describe_counts(totals),
                    *shortfall = cltape_suite_shortfall(totals);
    g_autoptr(GPtrArray) columns = list_columns(totals->cases);
    const char *state = cltape_suite_state_name(cltape_suite_state(totals));
    GString *page = cltape_page_begin("cltape suite");
    cltape_markup(page,
                  "<h1><span class=\"badge %s\">%s</span> %s</h1>\n<p>%s\n<table "
                  "class=matrix><thead><tr><th>Trace",
                  state, state, counts, shortfall ? shortfall : "");
    for (guint i = 0; i < columns->len; i++) {
        const struct cltape_case *first = columns->pdata[i];
        cltape_markup(page, "<th>%s<br><small>%s</small>",
                      *first->device ? first->device : "no device", first->target);
    }
    g_string_append(page, "<tbody>\n");
    struct cltape_case *const *cases = (void *)totals->cases->pdata;
    for (guint first = 0, end = 0; first < totals->cases->len; first = end) {
        while (end < totals->cases->len && g_str_equal(cases[end]->trace, cases[first]->trace))
            end++;
        put_row(page, cases + first, end - first, columns);
    }
    g_string_append(page, "</table>\n");
    cltape_page_end(page);
    return page;
}
