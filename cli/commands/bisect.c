#include "analysis/faults/bisect.h"
#include "analysis/faults/timing.h"
#include "cli/diff_report.h"
#include "cli/options.h"
#include "cli/replay_report.h"

static char *slower_text;

static const GOptionEntry options[] = {
    {"slower", 0, 0, G_OPTION_ARG_STRING, &slower_text,
     "Find where a kernel became more than this much slower instead", "PERCENT"},
    CLTAPE_REPEAT_OPTION("Believe that a target is unchanged only after N replays"),
    CLTAPE_COMPARISON_OPTIONS,
    CLTAPE_IGNORE_OPTION,
    CLTAPE_SESSION_OPTIONS,
    {0},
};

static const double ns_per_ms = 1e6;

struct bisect_report {
    const struct cltape_target_search *search;
    size_t unchanged, changed; /* if the search has bounds */
    bool is_finished;
    struct cltape_bisection bisection;
    struct cltape_diff_report *diff; /* or NULL */
    struct cltape_slowdown slowdown;
};

/* Lists the skipped or untried targets, any of which may be the first that changed. */
static json_t *suspects_json(const struct bisect_report *report)
{
    json_t *list = json_array();
    for (size_t i = report->unchanged + 1; report->search->has_bounds && i < report->changed; i++)
        json_array_append_new(list, cltape_json_text(report->search->candidates[i].text));
    return list;
}

static json_t *skipped_json(const struct cltape_target_search *search)
{
    json_t *list = json_array();
    for (const struct cltape_candidate *one = search->candidates;
         one < search->candidates + search->count; one++)
        if (one->skipped)
            json_array_append_new(list, json_pack("{so so}", "target", cltape_json_text(one->text),
                                                  "reason", cltape_json_text(one->skipped)));
    return list;
}

static json_t *slowdown_json(const struct cltape_slowdown *slowdown)
{
    return json_pack("{so sf sf sf so so}", "kernel", cltape_json_text_or_null(slowdown->kernel),
                     "ratio", slowdown->ratio.median, "low", slowdown->ratio.low, "high",
                     slowdown->ratio.high, "before_ns",
                     cltape_json_count((uint64_t)slowdown->before_ns), "after_ns",
                     cltape_json_count((uint64_t)slowdown->after_ns));
}

static json_t *report_json(const struct bisect_report *report)
{
    const struct cltape_target_search *search = report->search;
    const struct cltape_candidate *candidates = search->candidates;
    json_t *finding = report->diff ? cltape_diff_report_json(report->diff) : json_null();
    json_t *first = json_object_get(finding, "first");
    return json_pack(
        "{so so si si so so sb sb sb sb sb so so sO so so}", "first_changed",
        cltape_json_text(search->has_bounds ? candidates[report->changed].text : NULL),
        "last_unchanged",
        cltape_json_text(search->has_bounds ? candidates[report->unchanged].text : NULL), "replays",
        search->probes, "all_replays", search->session->replays, "suspects", suspects_json(report),
        "skipped", skipped_json(search), "finished", report->is_finished, "changes_back",
        search->changes_back, "all_fail", report->bisection.all_fail, "flaky",
        report->bisection.is_flaky, "too_noisy", report->slowdown.is_too_noisy, "reason",
        cltape_json_text_or_null(search->reason), "notes",
        cltape_remarks_json(&report->bisection.notes), "first", first ? first : json_null(), "diff",
        finding, "slowdown",
        slower_text && search->has_bounds ? slowdown_json(&report->slowdown) : json_null());
}

static void print_slowdown(const struct cltape_slowdown *slowdown)
{
    cltape_print("  %s%s %.2f times as long as on the first target (95%% sure: %.2f to %.2f): %.3f "
                 "ms for %.3f ms\n",
                 *slowdown->kernel ? slowdown->kernel : "the kernels",
                 *slowdown->kernel ? " takes" : " take", slowdown->ratio.median,
                 slowdown->ratio.low, slowdown->ratio.high, slowdown->after_ns / ns_per_ms,
                 slowdown->before_ns / ns_per_ms);
}

static void print_bounds(const struct bisect_report *report)
{
    const struct cltape_candidate *candidates = report->search->candidates;
    cltape_print("first changed%s: %s\nlast unchanged%s: %s\n",
                 report->is_finished ? "" : " so far", candidates[report->changed].text,
                 report->is_finished ? "" : " so far", candidates[report->unchanged].text);
    for (size_t i = report->unchanged + 1; i < report->changed; i++)
        cltape_print("may have changed already: %s\n", candidates[i].text);
    if (report->search->changes_back)
        cltape_print("the last target is like the first again\n");
    if (report->bisection.is_flaky)
        cltape_print("the difference does not always show, so a target had to pass %u times\n",
                     report->bisection.repeats);
    if (slower_text)
        print_slowdown(&report->slowdown);
    if (report->diff)
        cltape_diff_report_print(report->diff);
}

static void print_report(const struct bisect_report *report)
{
    const struct cltape_target_search *search = report->search;
    if (search->has_bounds)
        print_bounds(report);
    else if (report->is_finished)
        cltape_print("no change found: %s\n", search->reason);
    cltape_print_each("note", cltape_remarks_json(&report->bisection.notes));
    for (const struct cltape_candidate *one = search->candidates;
         one < search->candidates + search->count; one++)
        if (one->skipped)
            cltape_print("skipped %s: %s\n", one->text, one->skipped);
}

static bool find_boundary(struct cltape_target_search *search, struct bisect_report *report)
{
    if (!slower_text)
        return cltape_bisect(search, &report->bisection);
    g_autofree char *digits =
        g_strndup(slower_text, strlen(slower_text) - (g_str_has_suffix(slower_text, "%") ? 1 : 0));
    double percent;
    return cltape_parse_positive(digits, "--slower", "a percentage", &percent,
                                 &search->session->error) &&
           cltape_bisect_slowdown(search, 1 + percent / 100, &report->slowdown);
}

static int bisect(struct cltape_session *session, char **operands)
{
    session->roles[CLTAPE_GOOD] = "earlier";
    session->roles[CLTAPE_BAD] = "later";
    session->doubts_good = true;
    session->options.is_quiet = true;
    g_autoptr(cltape_target_search) search = cltape_target_search_create(session, operands + 1);
    struct bisect_report report = {.search = search};
    report.is_finished = find_boundary(search, &report);
    struct cltape_divergence *found = report.bisection.finding;
    g_autoptr(cltape_diff_report) diff = found ? cltape_diff_report_create(session, found) : NULL;
    if ((!report.is_finished && !cltape_workers_interruption()) || (found && !diff))
        return CLTAPE_SESSION_FAILED;
    report.diff = diff;
    report.unchanged = MIN(search->bounds[CLTAPE_GOOD], search->bounds[CLTAPE_BAD]);
    report.changed = MAX(search->bounds[CLTAPE_GOOD], search->bounds[CLTAPE_BAD]);
    if (cltape_wants_json)
        cltape_print_json(report_json(&report));
    else
        print_report(&report);
    return search->has_bounds ? CLTAPE_EXIT_OK : CLTAPE_EXIT_DIFFERENT;
}

static int run(char **operands)
{
    return cltape_session_run(bisect, operands);
}

const struct cltape_command cltape_bisect_command = {
    .name = "bisect",
    .operands = "TRACE TARGET TARGET...",
    .summary = "Find the first of an ordered list of targets that behaves unlike the first.",
    .examples = "  cltape bisect bug.cltape drivers/pocl-5.0 drivers/pocl-6.0 drivers/pocl-7.1\n"
                "  cltape bisect app.cltape nightly/* --slower 20\n",
    .operand_count = 3,
    .takes_more_operands = true,
    .options = options,
    .run = run,
};
