#include "analysis/pages/report.h"

#include "analysis/index/cache.h"
#include "analysis/index/sql.h"
#include "analysis/pages/figures.h"
#include "analysis/pages/markup.h"
#include "analysis/reports/dump.h"
#include "analysis/reports/summary.h"

#include <inttypes.h>

enum {
    MOST_FAILURES = 30,
    MOST_FILES = 8,
    LONGEST_TEXT = 400 * 1000,
    CALLS_BEFORE = 25,
    CALLS_AFTER = 5,
};

/* The call and the kernel that a report is about. */
struct focus {
    uint64_t call; /* 0 if nothing went wrong */
    char *kernel;  /* "" if there is none */
};

static const char *text_or_blank(sqlite3_stmt *row, int column)
{
    return cltape_sql_text(row, column) ? cltape_sql_text(row, column) : "";
}

/* Lists the calls that failed when the trace was recorded, and makes the first the focus if there
 * is none. A loop may fail a million times in one way, so each way is listed once. */
static void put_failures(GString *page, struct cltape_index *index, struct focus *focus,
                         struct cltape_error *cause)
{
    enum {
        CALL,
        FUNCTION,
        KERNEL,
        ERROR,
        CAUSE,
        COUNT
    };
    g_autoptr(sqlite3_stmt) ways =
        cltape_sql_prepare(cause, index->database,
                           "SELECT min(call), function, kernel, coalesce(error, 'never returned'), "
                           "cause, count(*) FROM errors "
                           "WHERE kind <> 'probe' GROUP BY function, kernel, error ORDER BY 1");
    unsigned listed = 0;
    for (; cltape_sql_step(cause, ways) && listed < MOST_FAILURES; listed++) {
        if (!listed)
            g_string_append(page, "<h2>Calls that failed when it was recorded</h2>\n");
        if (!focus->call) {
            g_free(focus->kernel);
            *focus = (struct focus){(uint64_t)sqlite3_column_int64(ways, CALL),
                                    g_strdup(text_or_blank(ways, KERNEL))};
        }
        cltape_markup(page, "<h3>Call %s %s %s: %s", text_or_blank(ways, CALL),
                      text_or_blank(ways, FUNCTION), text_or_blank(ways, KERNEL),
                      text_or_blank(ways, ERROR));
        if (sqlite3_column_int64(ways, COUNT) > 1)
            cltape_markup(page, " <small>and %lld more alike</small>",
                          sqlite3_column_int64(ways, COUNT) - 1);
        cltape_markup(page, "</h3>\n<pre>%.4000s</pre>\n", text_or_blank(ways, CAUSE));
    }
    if (listed == MOST_FAILURES)
        g_string_append(page, "<p><code>cltape errors</code> lists them all.\n");
}

/* Returns the id of the program that the call builds, or else of the program of the kernel's last
 * launch before it. For a binary that came from a source, that is the source's program. */
static char *find_program(struct cltape_index *index, const struct focus *focus,
                          struct cltape_error *cause)
{
    g_autoptr(sqlite3_stmt) find =
        cltape_sql_prepare(cause, index->database,
                           "SELECT coalesce(binary_of, id) FROM programs WHERE id = coalesce("
                           "(SELECT program FROM builds WHERE call = ?1),"
                           "(SELECT program FROM kernels WHERE id = (SELECT kernel_id FROM "
                           "launches WHERE kernel = ?2 AND call <= ?1 ORDER BY call DESC LIMIT 1)),"
                           "(SELECT program FROM kernels WHERE name = ?2))");
    CLTAPE_BIND(find, cltape_cell_number(focus->call), cltape_cell_text(focus->kernel));
    return cltape_sql_step(cause, find) ? g_strdup(cltape_sql_text(find, 0)) : NULL;
}

static void put_log(GString *page, const char *title, const char *log)
{
    if (log && log[strspn(log, " \t\r\n")])
        cltape_markup(page, "<h3>%s</h3>\n<pre>%.400000s</pre>\n", title, log);
    else
        cltape_markup(page, "<p>%s: empty\n", title);
}

static void put_build(GString *page, struct cltape_index *index, const char *program, uint64_t call,
                      struct cltape_error *cause)
{
    g_autoptr(sqlite3_stmt) build = cltape_sql_prepare(
        cause, index->database,
        "SELECT options, log FROM builds WHERE program = ?1 ORDER BY call > ?2, call DESC");
    CLTAPE_BIND(build, cltape_cell_text(program), cltape_cell_number(call));
    if (!cltape_sql_step(cause, build))
        return;
    if (*text_or_blank(build, 0))
        cltape_markup(page, "<p>Build options: <code>%.4000s</code>\n", text_or_blank(build, 0));
    put_log(page, "Build log when recorded", cltape_sql_text(build, 1));
}

static void put_source(GString *page, const char *title, const char *source, const char *kernel,
                       bool is_open)
{
    g_autofree char *shown = g_strndup(source, LONGEST_TEXT),
                    *name = g_regex_escape_string(kernel, -1);
    g_autofree char *pattern = g_strconcat("\\b", name, "\\s*\\(", NULL);
    g_autoptr(GRegex) declaration = *kernel ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(shown), "\n", 0);
    cltape_markup(page, "<details%s><summary>%s</summary><pre>", is_open ? " open" : "", title);
    for (char **line = lines; *line; line++) {
        if (declaration && g_regex_match(declaration, *line, 0, NULL))
            cltape_markup(page, "<i></i><mark>%s</mark>\n", g_strchomp(*line));
        else
            cltape_markup(page, "<i></i>%s\n", g_strchomp(*line));
    }
    cltape_markup(
        page, "</pre>%s</details>\n",
        strlen(source) > LONGEST_TEXT ? "The rest is left out; cltape query gives all of it." : "");
}

/* A linked program has no source of its own, so its parts are found by the kernel's name. */
static void put_sources(GString *page, struct cltape_index *index, const char *program,
                        const char *kernel, struct cltape_error *cause)
{
    g_autoptr(sqlite3_stmt) files = cltape_sql_prepare(
        cause, index->database,
        "WITH owner AS (SELECT id, source FROM programs WHERE source NOT NULL AND (id = ?1 OR"
        "  (?2 <> '' AND (SELECT source FROM programs WHERE id = ?1) IS NULL AND (instr(source, "
        "?2) OR"
        "   id IN (SELECT program FROM included_files WHERE instr(source, ?2))))) LIMIT 2) "
        "SELECT 'Source of ' || id, source, 2 FROM owner UNION "
        "SELECT path, source, ?2 <> '' AND instr(source, ?2) FROM included_files WHERE program IN "
        "(SELECT id FROM owner) "
        "ORDER BY 3 DESC LIMIT ?3");
    CLTAPE_BIND(files, cltape_cell_text(program), cltape_cell_text(kernel),
                cltape_cell_number(MOST_FILES));
    unsigned count = 0;
    for (; cltape_sql_step(cause, files); count++)
        put_source(page, text_or_blank(files, 0), text_or_blank(files, 1), kernel,
                   sqlite3_column_int(files, 2));
    if (!count)
        g_string_append(page, "<p>The trace holds no source for it. <code>cltape record "
                              "--from-source</code> gets that of a cached binary.\n");
    if (count == MOST_FILES)
        g_string_append(page, "<p>Further included files are in the table "
                              "<code>included_files</code> of <code>cltape query</code>.\n");
}

/* Shows the source, the options and the log of the program in focus. `log` is the build log on this
 * target, or NULL. */
static void put_code(GString *page, struct cltape_index *index, const struct focus *focus,
                     const char *log, struct cltape_error *cause)
{
    g_autofree char *program = focus->call ? find_program(index, focus, cause) : NULL;
    if (!program && !log)
        return;
    cltape_markup(page, "<h2>%s %s</h2>\n", *focus->kernel ? "Kernel" : "Program",
                  *focus->kernel ? focus->kernel
                  : program      ? program
                                 : "");
    if (log)
        put_log(page, "Build log here", log);
    put_build(page, index, program, focus->call, cause);
    put_sources(page, index, program, focus->kernel, cause);
}

struct report {
    GString *page;
    const struct cltape_session *session;
    const struct cltape_replay *replay;
    const struct cltape_summary *summary;
};

/* Returns what the replay logged about the call at which it differed, or NULL. */
static GBytes *find_entry(const struct report *report, enum cltape_log_kind kind)
{
    return cltape_log_find(report->replay->log, kind, report->replay->findings.first.call);
}

static const char *const meanings[CLTAPE_VERDICT_COUNT] = {
    [CLTAPE_VERDICT_MATCH] = "The replay gave the recorded results.",
    [CLTAPE_VERDICT_MISMATCH] = "The replay gave other results than the recording.",
    [CLTAPE_VERDICT_UNSTABLE] = "The results vary from run to run.",
    [CLTAPE_VERDICT_CRASH] = "The driver crashed.",
    [CLTAPE_VERDICT_HANG] = "The driver hung.",
    [CLTAPE_VERDICT_UNSUPPORTED] =
        "The target cannot run this trace, or a difference would prove nothing.",
};

static const struct cltape_difference *difference_of(const struct report *report)
{
    const struct cltape_findings *findings = &report->replay->findings;
    return findings->verdict != CLTAPE_VERDICT_MATCH && findings->first.message[0]
               ? &findings->first
               : NULL;
}

static void put_verdict(const struct report *report, const char *name)
{
    const struct cltape_findings *findings = &report->replay->findings;
    const struct cltape_difference *first = difference_of(report);
    const char *verdict = cltape_verdict_name(findings->verdict);
    cltape_markup(report->page, "<h1><span class=\"badge %s\">%s</span> %s</h1>\n<p>%s %s\n",
                  verdict, verdict, name,
                  meanings[findings->verdict] ? meanings[findings->verdict] : "", findings->reason);
    if (first)
        cltape_markup(report->page, "<p><b>Call %" PRIu64 " %s</b>: %s\n", first->call,
                      first->function, first->message);
    if (first && first->kernel[0])
        cltape_markup(report->page, "<p>%s: <b>%s</b>\n",
                      first->is_data ? "The last kernel that could write there" : "Kernel",
                      first->kernel);
    cltape_markup(report->page,
                  "<p><small>Calls replayed: %" PRIu64 " of %" PRIu64 ". Outputs checked: %" PRIu64
                  ". Elements within the tolerance: %" PRIu64
                  ". Uninitialised bytes left out: %" PRIu64 ".</small>\n",
                  findings->calls, report->replay->recorded_calls, findings->outputs_checked,
                  findings->tolerated_elements, findings->uninitialised_bytes);
}

static void put_device(GString *page, const char *role, const struct cltape_value *device,
                       const struct cltape_value *platform)
{
    cltape_markup(
        page, "<tr><th>%s<td>%s<td>%s<td>%s<td>%s\n", role,
        cltape_info_text(device, CL_DEVICE_NAME), cltape_info_text(platform, CL_PLATFORM_NAME),
        cltape_info_text(device, CL_DRIVER_VERSION), cltape_info_text(device, CL_DEVICE_VERSION));
}

static void put_devices(const struct report *report)
{
    GString *page = report->page;
    const GArray *recorded = report->session->prescan->devices;
    const struct cltape_replay *replay = report->replay;
    g_string_append(page,
                    "<h2>Devices</h2>\n"
                    "<table><thead><tr><th><th>Device<th>Platform<th>Driver<th>Version<tbody>\n");
    for (guint i = 0; i < recorded->len; i++) {
        const struct cltape_recorded_device *device =
            &g_array_index(recorded, struct cltape_recorded_device, i);
        if (device->is_used)
            put_device(page, "Recorded on", &device->info, &device->platform_info);
        if (device->is_used && device->reference_info.items != device->info.items)
            put_device(page, "Results from", &device->reference_info,
                       &device->reference_platform_info);
    }
    if (replay->device)
        put_device(page, "Replayed on", &replay->device->device_info,
                   &replay->device->platform_info);
    for (guint i = 1; i < replay->devices->len; i++)
        cltape_markup(page, "<tr><th>And on<td colspan=4>%s\n",
                      (const char *)replay->devices->pdata[i]);
    g_string_append(page, "</table>\n<p>Program: <code>");
    for (guint i = 0; i < report->summary->command->len; i++)
        cltape_markup(page, "%.1000s ", (const char *)report->summary->command->pdata[i]);
    cltape_markup(page, "</code> on %s; %s\n", report->summary->system, report->summary->ended);
}

static void put_sample(GString *page, const char *role, const struct cltape_sample *sample)
{
    cltape_markup(page, "<tr><th>%s<td>%" PRIu64 "<td>%s<td>%s<td>%s\n", role, sample->offset,
                  cltape_elements[sample->element].name,
                  cltape_element_label(sample->element, sample->expected).text,
                  cltape_element_label(sample->element, sample->actual).text);
}

static void put_output(const struct report *report)
{
    GString *page = report->page;
    const struct cltape_difference *first = difference_of(report);
    if (!first || !first->stats.wrong)
        return;
    const struct cltape_element_stats *stats = &first->stats;
    cltape_markup(
        page, "<h2>The output that differs</h2>\n<p>Wrong elements of %s: %" PRIu64 " of %" PRIu64,
        first->object ? cltape_object_label(first->object).text : "the copy", stats->wrong,
        stats->elements);
    for (enum cltape_telltale telltale = 0; telltale < CLTAPE_TELLTALE_COUNT; telltale++)
        if (stats->telltales >> telltale & 1)
            cltape_markup(page, "; %s", cltape_telltale_meaning(telltale));
    g_string_append(page, ".\n");
    struct cltape_output_copy copy;
    if (cltape_output_copy_parse(find_entry(report, CLTAPE_LOG_MISMATCH_DATA), &copy) &&
        copy.expected)
        cltape_figures_put(page, &copy, &stats->worst);
    g_string_append(page,
                    "<table><thead><tr><th><th>Offset<th>Type<th>Expected<th>Actual<tbody>\n");
    put_sample(page, "Worst", &stats->worst);
    for (uint64_t i = 0; stats->wrong > 1 && i < MIN(stats->wrong, CLTAPE_MOST_SAMPLES); i++)
        put_sample(page, i ? "" : "First", &stats->first[i]);
    g_string_append(page, "</table>\n");
}

static void put_remarks(GString *page, const char *title, const struct cltape_remarks *remarks)
{
    if (!remarks->count)
        return;
    cltape_markup(page, "<h2>%s</h2>\n<ul>\n", title);
    for (uint32_t i = 0; i < remarks->count; i++) {
        g_autofree char *text = cltape_remark_describe(&remarks->lines[i]);
        cltape_markup(page, "<li>%s\n", text);
    }
    if (remarks->left_out)
        cltape_markup(page, "<li>and %" PRIu64 " more\n", remarks->left_out);
    g_string_append(page, "</ul>\n");
}

static void put_rules(GString *page, const GPtrArray *rules)
{
    for (guint i = 0; i < rules->len; i++) {
        g_autofree char *line = cltape_rule_describe(rules->pdata[i]);
        cltape_markup(page, i ? "<li>%s\n" : "<h2>Quirk rules</h2>\n<ul>\n<li>%s\n", line);
    }
    g_string_append(page, rules->len ? "</ul>\n" : "");
}

static bool put_calls(GString *page, const char *trace, uint64_t call, struct cltape_error *error)
{
    struct cltape_call_range range = {call > CALLS_BEFORE ? call - CALLS_BEFORE : 1,
                                      call + CALLS_AFTER};
    struct cltape_dump *dump = cltape_dump_open(trace, range, CLTAPE_NOTATION_PLAIN, error);
    if (!dump)
        return false;
    cltape_markup(
        page, "<h2>Around call %" PRIu64 ", as recorded</h2>\n<pre style=max-height:none>", call);
    for (const char *line; (line = cltape_dump_next(dump, error)); range.first++)
        cltape_markup(page, range.first == call ? "<mark>%.1000s</mark>\n" : "%.1000s\n", line);
    g_string_append(page, "</pre>\n");
    return cltape_dump_close(dump);
}

static uint64_t call_in_question(const struct report *report)
{
    const struct cltape_findings *findings = &report->replay->findings;
    return difference_of(report)   ? findings->first.call
           : findings->lacks.count ? findings->lacks.lines[0].call
                                   : 0;
}

static bool put_trace(const struct report *report, struct cltape_error *error)
{
    const char *trace = report->session->prescan->path;
    GBytes *entry = find_entry(report, CLTAPE_LOG_BUILD_LOG);
    g_autoptr(cltape_index) index = cltape_index_open(trace, error);
    if (!index)
        return false;
    g_autofree char *log =
        entry ? g_strndup(g_bytes_get_data(entry, NULL), g_bytes_get_size(entry)) : NULL;
    struct focus focus = {call_in_question(report),
                          g_strdup(difference_of(report) ? difference_of(report)->kernel : "")};
    struct cltape_error cause = {""};
    put_failures(report->page, index, &focus, &cause);
    put_code(report->page, index, &focus, log, &cause);
    g_free(focus.kernel);
    if (cause.message[0])
        return CLTAPE_FAIL(error, "cannot read the index of %s: %s", trace, cause.message);
    return !focus.call || put_calls(report->page, trace, focus.call, error);
}

static GString *write_page(struct report *report, struct cltape_error *error)
{
    const struct cltape_findings *findings = &report->replay->findings;
    g_autofree char *name = g_path_get_basename(report->session->prescan->path);
    g_autofree char *title = g_strconcat(cltape_verdict_name(findings->verdict), ": ", name, NULL);
    g_autoptr(GString) page = report->page = cltape_page_begin(title);
    put_verdict(report, name);
    put_devices(report);
    put_output(report);
    put_remarks(page, "What the target lacks", &findings->lacks);
    put_remarks(page, "Adaptations", &findings->adaptations);
    put_rules(page, report->replay->rules);
    put_remarks(page, "Notes", &findings->notes);
    if (!put_trace(report, error))
        return NULL;
    cltape_page_end(page);
    return g_steal_pointer(&page);
}

GString *cltape_report_create(struct cltape_session *session,
                              const struct cltape_opened_target *opened,
                              struct cltape_replay **replay)
{
    session->options.keeps_mismatch_data = true;
    *replay = cltape_session_replay(session, opened);
    struct cltape_summary *summary =
        *replay ? cltape_summary_create(session->prescan->path, &session->error) : NULL;
    GString *page = NULL;
    if (summary) {
        page = write_page(&(struct report){NULL, session, *replay, summary}, &session->error);
        cltape_summary_destroy(summary);
    }
    return page;
}
