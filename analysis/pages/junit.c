/* Writes the results of a suite as JUnit XML. */
#include "analysis/pages/suite_pages.h"

#include "analysis/pages/markup.h"

#include <inttypes.h>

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
