/* Words a triage as Markdown. Text from a trace or a driver stays text there. */
#include "analysis/minimizing/culprit.h"
#include "analysis/reports/call_details.h"
#include "analysis/reports/summary.h"
#include "analysis/text/text.h"
#include "analysis/triage/steps.h"
#include "common/text.h"

enum {
    MOST_SHOWN_LINES = 80
};

/* Appends text for one line. An underscore within a word means nothing to Markdown, and a tracker
 * makes links of @ and #. */
static void put_text(GString *out, const char *text)
{
    g_autofree char *safe = g_strdelimit(cltape_escape_controls(text, -1), "\n\t", ' ');
    for (const char *at = safe; *at; at++) {
        bool is_within_word = at > safe && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>|~&!$", *at) || (*at == '_' && !is_within_word))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
        if ((*at == '@' || *at == '#') && g_ascii_isalnum(at[1]))
            g_string_append(out, "&#8203;");
    }
}

/* Appends a format in which each %s takes a text for put_text. */
static void put(GString *out, const char *format, ...) CLTAPE_PRINTF(2, 3);
static void put(GString *out, const char *format, ...)
{
    va_list texts;
    va_start(texts, format);
    for (const char *at = format; *at; at++) {
        if (*at == '%' && *++at == 's')
            put_text(out, va_arg(texts, const char *));
        else
            g_string_append_c(out, *at);
    }
    va_end(texts);
}

/* The fence is longer than any row of backticks within. */
static void put_block(GString *out, const char *language, const char *text)
{
    g_autofree char *safe = g_strchomp(cltape_escape_controls(text, -1));
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(safe, fence->str))
        g_string_append_c(fence, '`');
    g_string_append_printf(out, "%s%s\n%s\n%s\n\n", fence->str, language, safe, fence->str);
}

static void put_device(GString *out, const char *role, const struct cltape_value *device,
                       const struct cltape_value *platform)
{
    put(out, "| %s | %s | %s | %s | %s |\n", role, cltape_info_text(device, CL_DEVICE_NAME),
        cltape_info_text(platform, CL_PLATFORM_NAME), cltape_info_text(device, CL_DRIVER_VERSION),
        cltape_info_text(platform, CL_PLATFORM_VERSION));
}

static const char *role_of(const struct cltape_triage *triage, const struct cltape_voter *voter)
{
    if (triage->blame != CLTAPE_BLAME_DRIVER)
        return voter->replay || voter->is_named ? "Tried" : NULL;
    return voter == triage->sides[CLTAPE_BAD] ? "Wrong" : voter->computes_rightly ? "Right" : NULL;
}

static void put_devices(GString *out, const struct cltape_triage *triage,
                        const struct cltape_summary *summary)
{
    const struct cltape_recorded_device *recorded = cltape_triage_recorded(triage);
    bool is_recording_wrong = triage->blame == CLTAPE_BLAME_DRIVER && !triage->sides[CLTAPE_BAD];
    put(out, "## Devices\n\n| | Device | Platform | Driver | Version |\n|---|---|---|---|---|\n");
    if (recorded)
        put_device(out, is_recording_wrong ? "Wrong" : "Recorded", &recorded->reference_info,
                   &recorded->reference_platform_info);
    CLTAPE_FOR_EACH_VOTER (voter, triage->voters) {
        if (voter->device && role_of(triage, voter))
            put_device(out, role_of(triage, voter), &voter->device->device_info,
                       &voter->device->platform_info);
    }
    g_autofree char *program =
        g_path_get_basename(summary->command->len ? summary->command->pdata[0] : "a program");
    put(out, "\nThe trace is of %s, on %s.\n\n", program, summary->system ? summary->system : "");
}

/* The message of a difference is about a replay, and so not about a recording that is wrong. */
static void put_values(GString *out, const struct cltape_difference *first,
                       const struct cltape_memory *memory, bool is_recorded)
{
    const struct cltape_element_stats *stats = &first->stats;
    if (first->is_status && is_recorded) {
        put(out, "It gives %s, where %s is expected.\n\n", first->actual.text,
            first->expected.text);
        return;
    }
    if (!stats->wrong) {
        put(out, "What happens: %s.\n\n", first->message);
        return;
    }
    g_string_append_printf(out, "%" PRIu64 " of the %" PRIu64 " elements of %s differ%s:\n\n",
                           stats->wrong, stats->elements,
                           memory->element_size ? "an image" : "a buffer",
                           stats->wrong == 1 ? "s" : "");
    put(out, "| Element | Expected | Actual |\n|---|---|---|\n");
    for (uint64_t i = 0; i < MIN(stats->wrong, CLTAPE_MOST_SAMPLES); i++) {
        const struct cltape_sample *sample = &stats->first[i];
        g_autofree char *place = cltape_sample_place(memory, sample->element, sample->offset);
        put(out, "| %s | %s | %s |\n", place,
            cltape_element_label(sample->element, sample->expected).text,
            cltape_element_label(sample->element, sample->actual).text);
    }
    put(out, "\n");
}

static void put_launch(GString *out, const struct cltape_culprit *culprit,
                       const struct cltape_call_details *details)
{
    put(out, "%s is launched with a global size of ", culprit->name);
    for (size_t axis = 0; axis < MAX(culprit->work_dim, 1); axis++)
        g_string_append_printf(out, "%s%" PRIu64, axis ? "x" : "",
                               MAX(culprit->global_size[axis], 1));
    put(out, *culprit->local_size ? ", a local size of " : ", no local size");
    for (size_t axis = 0; axis < culprit->work_dim && *culprit->local_size; axis++)
        g_string_append_printf(out, "%s%" PRIu64, axis ? "x" : "", culprit->local_size[axis]);
    put(out, details->arguments->len ? ", and these arguments:\n\n" : ".\n\n");
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < details->arguments->len; i++) {
        const struct cltape_shown_argument *argument =
            &g_array_index(details->arguments, struct cltape_shown_argument, i);
        g_string_append_printf(lines, "%s%s%s\n", argument->parameter,
                               *argument->parameter ? " = " : "",
                               argument->value ? argument->value : "(not set)");
    }
    if (lines->len)
        put_block(out, "", lines->str);
}

static void put_source(GString *out, const struct cltape_culprit *culprit,
                       const struct cltape_prescan *trace)
{
    const char *source = cltape_culprit_source(culprit);
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&trace->program_table, culprit->program);
    g_auto(GStrv) lines = g_strsplit(source ? source : "", "\n", MOST_SHOWN_LINES + 1);
    if (source && g_strv_length(lines) <= MOST_SHOWN_LINES)
        put_block(out, "c", source);
    else if (program)
        put(out, "The code is in the folder `reproducer`.\n\n");
    if (program && program->options && program->options[strspn(program->options, " ")])
        put(out, "Its build options are: %s\n\n", program->options);
}

/* `first` is the difference in that trace, and `call` is its command. */
static bool put_command(GString *out, struct cltape_triage *triage, const char *trace,
                        uint64_t call, const struct cltape_difference *first, bool shows_source)
{
    struct cltape_error *error = &triage->session->error;
    const char *kernel = triage->found ? cltape_triage_cause(triage)->kernel : "";
    g_autoptr(cltape_culprit) culprit = cltape_culprit_find(trace, call, kernel, error);
    g_autoptr(cltape_call_details) details =
        culprit ? cltape_call_details_take(trace, culprit->launch ? culprit->launch : call,
                                           first->object, error)
                : NULL;
    g_autoptr(cltape_prescan) prescan =
        details && shows_source ? cltape_prescan_create(trace, error) : NULL;
    if (!details || (shows_source && !prescan))
        return false;
    if (prescan)
        put_source(out, culprit, prescan);
    if (culprit->launch)
        put_launch(out, culprit, details);
    put_values(out, first, &details->memory, !triage->sides[CLTAPE_BAD]);
    return true;
}

/* A platform's name also fits the machine of whoever reads the report, unless it has other devices.
 */
static const char *choose_selector(const struct cltape_triage *triage)
{
    const struct cltape_voter *bad = triage->sides[CLTAPE_BAD];
    const struct cltape_recorded_device *recorded = cltape_triage_recorded(triage);
    if (bad && bad->device->device_index)
        return cltape_info_text(&bad->device->device_info, CL_DEVICE_NAME);
    return cltape_info_text(bad        ? &bad->device->platform_info
                            : recorded ? &recorded->reference_platform_info
                                       : &cltape_null,
                            CL_PLATFORM_NAME);
}

static bool is_installed(const struct cltape_driver *driver)
{
    g_autoptr(GPtrArray) drivers = g_ptr_array_new_with_free_func(cltape_driver_destroy);
    cltape_drivers_add_installed(drivers, (char *[]){NULL});
    for (guint i = 0; i < drivers->len; i++)
        if (!g_strcmp0(((const struct cltape_driver *)drivers->pdata[i])->library, driver->library))
            return true;
    return false;
}

static void put_steps(GString *out, const struct cltape_triage *triage)
{
    const struct cltape_voter *bad = triage->sides[CLTAPE_BAD];
    g_autofree char *name = cltape_shell_word(choose_selector(triage));
    g_autoptr(GString) settings = g_string_new(NULL);
    if (bad && !is_installed(bad->device->driver)) {
        g_autofree char *library = cltape_shell_word(bad->device->library);
        g_string_printf(settings, "env OCL_ICD_VENDORS=%s ", library);
    }
    const GPtrArray *given = bad ? bad->device_list->target->settings : NULL;
    for (guint i = 0; given && i < given->len; i++) {
        g_autofree char *word = cltape_shell_word(given->pdata[i]),
                        *variable = g_strndup(given->pdata[i], strcspn(given->pdata[i], "="));
        if (!g_strv_contains(cltape_cache_variables, variable) &&
            !g_str_has_prefix(variable, "CLTAPE_"))
            g_string_append_printf(settings, "%s%s ", settings->len ? "" : "env ", word);
    }
    g_autofree char *commands =
        g_strdup_printf("cd reproducer\ncc *.c -lOpenCL -lm\n%s./a.out %s", settings->str, name);
    put(out, "## How to run it\n\n");
    if (triage->has_reproducer) {
        put_block(out, "sh", commands);
        put(out,
            "Its argument is a part of a device's or a platform's name. The exit status is 0 if "
            "all is right, and %s. ",
            triage->found->verdict == CLTAPE_VERDICT_CRASH ? "otherwise it crashes" : "1 if not");
    }
    put(out, "`small.cltape` has the calls as a trace, for `cltape replay small.cltape --on "
             "TARGET`.\n\n");
}

static bool put_driver_fault(GString *out, struct cltape_triage *triage,
                             const struct cltape_replay *small, const char *folder)
{
    const struct cltape_reduction *reduction = &triage->reduction;
    const struct cltape_difference *shown =
        small ? cltape_findings_difference(&small->findings) : NULL;
    g_autofree char *path = g_build_filename(folder, "small.cltape", NULL);
    put(out, "## The fault\n\n");
    if (!put_command(out, triage, path, reduction->failing_call,
                     shown ? shown : &triage->found->first, true))
        return false;
    if (reduction->runs)
        g_string_append_printf(out, "It shows in %u of %u runs.\n\n", reduction->failing_runs,
                               reduction->runs);
    put_steps(out, triage);
    return true;
}

static void put_program_faults(GString *out, const struct cltape_check *check)
{
    put(out, "## The program's faults\n\n");
    for (guint i = 0; i < check->faults->len; i++) {
        const struct cltape_fault *fault = check->faults->pdata[i];
        g_autofree char *title = cltape_call_title(fault->call, fault->function, fault->kernel);
        if (fault->kind == CLTAPE_FAULT_NON_FINITE)
            continue;
        put(out, "**%s** in %s: %s.\n\n", cltape_fault_kind_names[fault->kind], title,
            fault->message);
        g_autofree char *line =
            fault->line.number
                ? g_strdup_printf("%s:%" PRIu64 ": %s", fault->line.file, fault->line.number,
                                  fault->line.text ? fault->line.text : "")
                : NULL;
        if (line)
            put_block(out, "", line);
    }
}

static void put_ending(GString *out, const struct cltape_triage *triage)
{
    if (triage->cure.rule) {
        put(out, "## Workaround\n\n%s As a rule for cltape, in `workaround.ini`:\n\n",
            triage->cure.sentence);
        put_block(out, "ini", triage->cure.rule);
    }
    put(out, "## Evidence\n\n");
    for (guint i = 0; i < triage->evidence->len; i++)
        put(out, "- %s\n", (const char *)triage->evidence->pdata[i]);
    if (triage->record_command) {
        put(out, "\nThis recording would tell more:\n\n");
        put_block(out, "sh", triage->record_command);
    }
}

GString *cltape_triage_readme(struct cltape_triage *triage, const struct cltape_replay *small,
                              const char *folder)
{
    struct cltape_session *session = triage->session;
    g_autoptr(cltape_summary) summary =
        cltape_summary_create(session->prescan->path, &session->error);
    if (!summary)
        return NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    const char *rest = strstr(triage->conclusion, ". ");
    bool has_advice = rest && triage->blame == CLTAPE_BLAME_UNKNOWN;
    g_autofree char *title =
        g_strndup(triage->conclusion, has_advice ? (size_t)(rest - triage->conclusion)
                                                 : strlen(triage->conclusion) - 1);
    put(out, has_advice ? "# %s\n\n%s\n\n" : "# %s\n\n%s", title, has_advice ? rest + 2 : "");
    if (triage->check)
        put_program_faults(out, triage->check);
    const struct cltape_difference *cause =
        triage->found && triage->found->first.call ? cltape_triage_cause(triage) : NULL;
    if (triage->blame == CLTAPE_BLAME_DRIVER && triage->found) {
        if (!put_driver_fault(out, triage, small, folder))
            return NULL;
    } else if (cause) {
        put(out, "## The difference\n\nThe expected values are those of %s.\n\n",
            cltape_triage_name(triage, triage->found->kind ? CLTAPE_GOOD : CLTAPE_BAD));
        if (!put_command(out, triage, session->prescan->path, cause->call, cause, false))
            return NULL;
    }
    put_devices(out, triage, summary);
    put_ending(out, triage);
    return g_steal_pointer(&out);
}
