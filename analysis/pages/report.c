#include "analysis/pages/report.h"

#include "analysis/index/cache.h"
#include "analysis/index/sql.h"
#include "analysis/pages/markup.h"
#include "analysis/reports/dump.h"
#include "analysis/reports/summary.h"
#include "replayer/compare/picture.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_FAILURES = 30,
    MOST_FILES = 8,
    LONGEST_TEXT = 400 * 1000,
    CALLS_BEFORE = 25,
    CALLS_AFTER = 5,
    LONGEST_SIDE = 800,
    MOST_BARS = 400,
    PLOT_HEIGHT = 100,
    LOWEST_BAR = 4, /* so that one wrong element in a million shows */
};

/* The call and the kernel that a report is about. */
struct focus {
    uint64_t call;      /* 0 if nothing went wrong */
    const char *kernel; /* "" if there is none */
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
        if (!focus->call)
            *focus = (struct focus){(uint64_t)sqlite3_column_int64(ways, CALL),
                                    g_intern_string(text_or_blank(ways, KERNEL))};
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

struct shown_output {
    const uint8_t *expected, *actual;
    uint64_t size;
    enum cltape_element element;
};

/* Of a stretch of elements. One that became NaN or infinite counts as the largest there is. */
struct errors {
    uint64_t count;
    double largest;
};

static void add_errors(struct errors *errors, const struct shown_output *output, uint64_t offset,
                       uint64_t size)
{
    size_t width = cltape_elements[output->element].width;
    if (memcmp(output->expected + offset, output->actual + offset, size) == 0)
        return;
    for (uint64_t at = offset; at + width <= offset + size; at += width) {
        if (memcmp(output->expected + at, output->actual + at, width) == 0)
            continue;
        double error = fabs(cltape_element_value(output->element, output->expected + at) -
                            cltape_element_value(output->element, output->actual + at));
        errors->count++;
        errors->largest = fmax(errors->largest, isnan(error) ? INFINITY : error);
    }
}

static double largest_finite(const struct errors *errors, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isfinite(errors[i].largest) ? fmax(largest, errors[i].largest) : largest;
    return largest;
}

static double share_of(double error, double largest)
{
    return largest > 0 ? fmin(error / largest, 1) : 1;
}

static void put_plot(GString *page, const char *caption, const double *heights, size_t count,
                     const struct cltape_layout *layout)
{
    cltape_markup(page,
                  "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %zu %d\" "
                  "preserveAspectRatio=none role=img><path d=\"",
                  caption, count, PLOT_HEIGHT);
    for (size_t i = 0; i < count; i++)
        if (heights[i] >= 0)
            g_string_append_printf(page, "M%zu %dv-%.0fh1V%dz", i, PLOT_HEIGHT,
                                   fmax(heights[i] * PLOT_HEIGHT, LOWEST_BAR), PLOT_HEIGHT);
    cltape_markup(page,
                  "\"/></svg><div class=axis><small>offset %" PRIu64 "</small><small>%" PRIu64
                  "</small></div></figure>\n",
                  layout->start, cltape_layout_end(layout));
}

static void put_plots(GString *page, const struct shown_output *output,
                      const struct cltape_layout *layout)
{
    size_t width = cltape_elements[output->element].width;
    uint64_t elements = output->size / width, each = (elements + MOST_BARS - 1) / MOST_BARS;
    size_t count = (elements + each - 1) / each;
    struct errors errors[MOST_BARS] = {0};
    double shares[MOST_BARS], sizes[MOST_BARS];
    for (size_t i = 0; i < count; i++)
        add_errors(&errors[i], output, i * each * width, MIN(each, elements - i * each) * width);
    double largest = largest_finite(errors, count);
    for (size_t i = 0; i < count; i++) {
        shares[i] = errors[i].count ? (double)errors[i].count / (double)each : -1;
        sizes[i] = errors[i].count ? share_of(errors[i].largest, largest) : -1;
    }
    g_autofree char *where =
        g_strdup_printf("Where it differs, even within the tolerance; each bar is for %" PRIu64
                        " element%s of type %s",
                        each, each == 1 ? "" : "s", cltape_elements[output->element].name);
    g_autofree char *how_much = g_strdup_printf("The largest difference there, up to %g", largest);
    put_plot(page, where, shares, count, layout);
    put_plot(page, how_much, sizes, count, layout);
}

/* A picture that shows every `step`th pixel of an image. */
struct thumbnail {
    uint64_t width, height, step;
    uint64_t full_width, full_height, pixel_size;
};

static void put_picture(GString *page, const char *caption, const uint8_t *rgba,
                        const struct thumbnail *shape)
{
    g_autoptr(GBytes) png = cltape_png_encode(rgba, shape->width, shape->height);
    g_autofree char *digits =
        png ? g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png)) : NULL;
    if (digits)
        g_string_append_printf(page,
                               "<figure><figcaption>%s</figcaption><img alt=\"%s\" "
                               "src=\"data:image/png;base64,%s\"></figure>\n",
                               caption, caption, digits);
}

/* The two lie one below the other, so that integers get one scale. */
static uint8_t *decode_both(const struct shown_output *output, const struct cltape_memory *image,
                            const struct thumbnail *shape)
{
    g_autoptr(GByteArray) pixels = g_byte_array_new();
    for (int half = 0; half < 2; half++)
        for (uint64_t y = 0; y < shape->full_height; y += shape->step)
            for (uint64_t x = 0; x < shape->full_width; x += shape->step)
                g_byte_array_append(pixels,
                                    (half ? output->actual : output->expected) +
                                        (y * shape->full_width + x) * shape->pixel_size,
                                    (guint)shape->pixel_size);
    return cltape_picture_decode(
        &(struct cltape_picture){image, shape->width, 2 * shape->height, pixels->data});
}

/* Over a dim copy of the expected picture. No wrong pixel is lost in shrinking it. */
static void paint_difference(uint8_t *rgba, const struct shown_output *output,
                             const struct thumbnail *shape)
{
    size_t count = shape->width * shape->height;
    g_autofree struct errors *errors = g_new0(struct errors, count);
    for (uint64_t y = 0; y < shape->full_height; y++)
        for (uint64_t x = 0; x < shape->full_width; x += shape->step)
            add_errors(&errors[y / shape->step * shape->width + x / shape->step], output,
                       (y * shape->full_width + x) * shape->pixel_size,
                       MIN(shape->step, shape->full_width - x) * shape->pixel_size);
    double largest = largest_finite(errors, count);
    for (size_t i = 0; i < count; i++, rgba += 4) {
        uint8_t grey = (uint8_t)((rgba[0] + rgba[1] + rgba[2]) / 12);
        double heat = sqrt(share_of(errors[i].largest, largest));
        const uint8_t same[] = {grey, grey, grey, UINT8_MAX},
                      other[] = {(uint8_t)(40 + 215 * heat), 50, (uint8_t)(220 - 190 * heat),
                                 UINT8_MAX};
        memcpy(rgba, errors[i].count ? other : same, sizeof same);
    }
}

static void put_pictures(GString *page, const struct shown_output *output,
                         const struct cltape_output_label *label)
{
    const struct cltape_memory *image = &label->memory;
    uint64_t width = cltape_picture_width(image, &label->layout),
             height = output->size / image->element_size / width;
    uint64_t step = (MAX(width, height) + LONGEST_SIDE - 1) / LONGEST_SIDE;
    struct thumbnail shape = {
        (width + step - 1) / step, (height + step - 1) / step, step, width, height,
        image->element_size};
    g_autofree uint8_t *rgba = decode_both(output, image, &shape);
    g_string_append(page, "<div class=pictures>\n");
    put_picture(page, "Expected", rgba, &shape);
    put_picture(page, "Actual", rgba + 4 * shape.width * shape.height, &shape);
    paint_difference(rgba, output, &shape);
    put_picture(page, "Difference: blue is small, red the largest", rgba, &shape);
    cltape_markup(page,
                  "</div>\n<p><small>%" PRIu64 " by %" PRIu64
                  " pixels%s. replay --dump-outputs writes them in full.</small>\n",
                  width, height, step > 1 ? ", shrunk" : "");
}

/* Shows where an output differs: in pictures for an image, and in plots otherwise. `worst` tells
 * the type that the bytes are taken for. */
static void put_figures(GString *page, const struct cltape_output_copy *copy,
                        const struct cltape_sample *worst)
{
    const uint64_t largest_pixel = 64;
    const struct cltape_output_label *label = &copy->label;
    uint64_t pixel_size = label->memory.element_size, width = cltape_elements[worst->element].width;
    bool is_image = pixel_size && pixel_size <= largest_pixel &&
                    cltape_picture_width(&label->memory, &label->layout);
    bool is_typed = cltape_elements[worst->element].type_class && width <= copy->size &&
                    (worst->offset - label->layout.start) % width == 0 &&
                    (!is_image || pixel_size % width == 0);
    struct shown_output output = {copy->expected, copy->actual, copy->size,
                                  is_typed ? worst->element : CLTAPE_UCHAR};
    if (is_image)
        put_pictures(page, &output, label);
    else
        put_plots(page, &output, &label->layout);
}

struct report {
    GString *page;
    const struct cltape_prescan *prescan;
    const struct cltape_replay *replay;
    const struct cltape_summary *summary;
    const struct cltape_difference *first; /* or NULL */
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

static void put_verdict(const struct report *report, const char *name)
{
    const struct cltape_findings *findings = &report->replay->findings;
    const struct cltape_difference *first = report->first;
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

static void put_conclusion(GString *page, const struct cltape_report_extras *extras)
{
    cltape_markup(page, "<h1>%s</h1>\n<ul>\n", extras->conclusion);
    for (guint i = 0; i < extras->evidence->len; i++)
        cltape_markup(page, "<li>%s\n", (const char *)extras->evidence->pdata[i]);
    g_string_append(page, "</ul>\n<hr>\n");
}

static void put_faults(GString *page, const struct cltape_check *check)
{
    g_string_append(page, "<h2>The program has a fault</h2>\n<p>It can explain the difference, so "
                          "fix it before you blame the driver. The launch was checked with the "
                          "inputs that this target computed.\n");
    for (guint i = 0; i < check->faults->len; i++) {
        const struct cltape_fault *fault = check->faults->pdata[i];
        cltape_markup(page, "<p><b>%s</b> in call %" PRIu64 " %s: %s\n",
                      cltape_fault_kind_names[fault->kind], fault->call,
                      fault->kernel ? fault->kernel : fault->function, fault->message);
        if (fault->line.number)
            cltape_markup(page, "<pre>%s:%" PRIu64 ": %s</pre>\n", fault->line.file,
                          fault->line.number, fault->line.text ? fault->line.text : "");
    }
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
    const GArray *recorded = report->prescan->devices;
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
    const struct cltape_difference *first = report->first;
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
        put_figures(page, &copy, &stats->worst);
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

static bool put_trace(const struct report *report, struct cltape_error *error)
{
    const char *trace = report->prescan->path;
    GBytes *entry = find_entry(report, CLTAPE_LOG_BUILD_LOG);
    g_autoptr(cltape_index) index = cltape_index_open(trace, error);
    if (!index)
        return false;
    g_autofree char *log =
        entry ? g_strndup(g_bytes_get_data(entry, NULL), g_bytes_get_size(entry)) : NULL;
    const struct cltape_remarks *lacks = &report->replay->findings.lacks;
    struct focus focus = {lacks->count ? lacks->lines[0].call : 0, ""};
    if (report->first)
        focus = (struct focus){report->first->call, report->first->kernel};
    struct cltape_error cause = {""};
    put_failures(report->page, index, &focus, &cause);
    put_code(report->page, index, &focus, log, &cause);
    if (cause.message[0])
        return CLTAPE_FAIL(error, "cannot read the index of %s: %s", trace, cause.message);
    return !focus.call || put_calls(report->page, trace, focus.call, error);
}

GString *cltape_report_create(const struct cltape_prescan *prescan,
                              const struct cltape_replay *replay,
                              const struct cltape_report_extras *extras, struct cltape_error *error)
{
    g_autoptr(cltape_summary) summary = cltape_summary_create(prescan->path, error);
    if (!summary)
        return NULL;
    const struct cltape_findings *findings = &replay->findings;
    g_autofree char *name = g_path_get_basename(prescan->path);
    g_autofree char *title = g_strconcat(cltape_verdict_name(findings->verdict), ": ", name, NULL);
    g_autoptr(GString) page = cltape_page_begin(title);
    struct report report = {page, prescan, replay, summary, cltape_findings_difference(findings)};
    if (extras->conclusion)
        put_conclusion(page, extras);
    put_verdict(&report, name);
    if (cltape_check_first_fault(extras->check))
        put_faults(page, extras->check);
    put_devices(&report);
    put_output(&report);
    put_remarks(page, "What the target lacks", &findings->lacks);
    put_remarks(page, "Adaptations", &findings->adaptations);
    put_rules(page, replay->rules);
    put_remarks(page, "Notes", &findings->notes);
    if (!put_trace(&report, error))
        return NULL;
    cltape_page_end(page);
    return g_steal_pointer(&page);
}
