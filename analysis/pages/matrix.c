/* Writes the results of a suite as an HTML table of traces and devices. */
#include "analysis/pages/suite_pages.h"

#include "analysis/pages/markup.h"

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

static void put_case(GString *page, const struct cltape_case *item)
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
                put_case(page, cases[i]);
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
