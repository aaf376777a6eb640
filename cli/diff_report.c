#include "cli/diff_report.h"

#include "analysis/text/text.h"
#include "cli/options.h"
#include "cli/replay_report.h"

struct cltape_diff_report *cltape_diff_report_create(struct cltape_session *session,
                                                     struct cltape_divergence *found)
{
    const struct cltape_difference *cause = found->origin.call ? &found->origin : &found->first;
    g_autoptr(cltape_diff_report) report = g_new(struct cltape_diff_report, 1);
    *report = (struct cltape_diff_report){.found = found, .roles = session->roles, .cause = cause};
    if (found->verdict != CLTAPE_VERDICT_MATCH && *found->first.message &&
        !(report->call_details = cltape_call_details_take(session->prescan->path, cause->call,
                                                          cause->object, &session->error)))
        return NULL;
    return g_steal_pointer(&report);
}

void cltape_diff_report_destroy(struct cltape_diff_report *report)
{
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++)
        cltape_device_list_destroy(report->pair.targets[role]);
    g_free(report->found);
    g_clear_pointer(&report->call_details, cltape_call_details_destroy);
    g_free(report);
}

static char *title_of(const struct cltape_device *device)
{
    return device ? cltape_device_title(&device->device_info, &device->platform_info) : NULL;
}

static json_t *side_json(const struct cltape_side_report *side)
{
    g_autofree char *title = title_of(side->device);
    return json_pack("{so so}", "device", cltape_json_text(title), "adaptations",
                     cltape_remarks_json(&side->adaptations));
}

static json_t *first_json(const struct cltape_diff_report *report)
{
    const struct cltape_divergence *found = report->found;
    const GArray *shown = report->call_details->arguments;
    json_t *first = cltape_difference_json(report->cause), *arguments = json_array();
    enum cltape_inputs inputs = found->origin.call ? CLTAPE_INPUTS_UNKNOWN : found->inputs;
    for (guint i = 0; i < shown->len; i++) {
        const struct cltape_shown_argument *argument =
            &g_array_index(shown, struct cltape_shown_argument, i);
        json_array_append_new(arguments, json_pack("{so so}", "parameter",
                                                   cltape_json_text_or_null(argument->parameter),
                                                   "value", cltape_json_text(argument->value)));
    }
    json_object_update_new(
        first,
        json_pack(
            "{so so so so so so}", "inherited_by",
            cltape_difference_json(found->origin.call ? &found->first : NULL), "suspects",
            found->totals.first_suspect
                ? json_pack("[oo]", cltape_json_count(found->totals.first_suspect),
                            cltape_json_count(found->totals.last_suspect))
                : json_null(),
            "call_arguments", cltape_json_text(report->call_details->call_arguments), "arguments",
            arguments, "inputs_same",
            inputs ? json_boolean(inputs == CLTAPE_INPUTS_SAME) : json_null(), "input",
            cltape_difference_json(inputs == CLTAPE_INPUTS_DIFFERENT ? &found->input : NULL)));
    return first;
}

json_t *cltape_diff_report_json(const struct cltape_diff_report *report)
{
    const struct cltape_divergence *found = report->found;
    return json_pack("{ss so so so so so so so so}", "verdict", cltape_verdict_name(found->verdict),
                     "first", report->call_details ? first_json(report) : json_null(), "reason",
                     cltape_json_text_or_null(found->reason), "results_compared",
                     cltape_json_count(found->totals.compared), "results_drifted",
                     cltape_json_count(found->totals.drifted), "first_drift",
                     found->totals.drifted ? cltape_difference_json(&found->drift) : json_null(),
                     "good", side_json(&found->sides[CLTAPE_GOOD]), "bad",
                     side_json(&found->sides[CLTAPE_BAD]), "notes",
                     cltape_remarks_json(&found->notes));
}

static char *call_title(const struct cltape_difference *difference)
{
    return cltape_call_title(difference->call, difference->function,
                             *difference->kernel ? difference->kernel : NULL);
}

/* Returns a text such as "float 12" or "pixel (3, 4) channel 1". Free it. */
static char *describe_place(const struct cltape_memory *memory, const struct cltape_sample *sample)
{
    const struct cltape_element_type *type = &cltape_elements[sample->element];
    if (!memory->element_size || !memory->extent[0] || !memory->extent[1])
        return sample->offset % type->width
                   ? g_strdup(type->name)
                   : g_strdup_printf("%s %" PRIu64, type->name, sample->offset / type->width);
    uint64_t pixel = sample->offset / memory->element_size, row = pixel / memory->extent[0];
    GString *text = g_string_new(NULL);
    g_string_printf(text, "pixel (%" PRIu64 ", %" PRIu64, pixel % memory->extent[0],
                    row % memory->extent[1]);
    if (memory->extent[2] > 1)
        g_string_append_printf(text, ", %" PRIu64, row / memory->extent[1]);
    g_string_append_printf(text, ") channel %" PRIu64,
                           sample->offset % memory->element_size / type->width);
    return g_string_free(text, false);
}

static void print_elements(const struct cltape_diff_report *report)
{
    const struct cltape_element_stats *stats = &report->cause->stats;
    cltape_element_stats_print(stats);
    for (uint64_t i = 0; i < MIN(stats->wrong, CLTAPE_MOST_SAMPLES); i++) {
        const struct cltape_sample *sample = &stats->first[i];
        g_autofree char *place = describe_place(&report->call_details->memory, sample);
        cltape_print("    offset %" PRIu64 ", %s: %s %s, %s %s\n", sample->offset, place,
                     report->roles[CLTAPE_GOOD],
                     cltape_element_label(sample->element, sample->expected).text,
                     report->roles[CLTAPE_BAD],
                     cltape_element_label(sample->element, sample->actual).text);
    }
}

/* The call that the report names may only have inherited the difference. If so, this says that
 * first. */
static void print_caution(const struct cltape_divergence *found)
{
    if (found->inputs == CLTAPE_INPUTS_DIFFERENT && !found->origin.call)
        cltape_print("  before call %" PRIu64 ", and through no command that could be found: %s\n",
                     found->first.call, found->input.message);
    else if (found->totals.first_suspect)
        cltape_print("  one of the calls from %" PRIu64 " to %" PRIu64
                     ", which a user event held back, is at fault; it shows in the following\n",
                     found->totals.first_suspect, found->totals.last_suspect);
}

static void print_first(const struct cltape_diff_report *report)
{
    const struct cltape_divergence *found = report->found;
    const struct cltape_call_details *call_details = report->call_details;
    const struct cltape_difference *first = report->cause;
    bool only_shows = first->is_data && *first->kernel && !call_details->arguments->len;
    g_autofree char *title =
        only_shows ? cltape_call_title(first->call, first->function, NULL) : call_title(first);
    print_caution(found);
    cltape_print("  %s: %s\n", title, first->message);
    if (call_details->call_arguments)
        cltape_print("    %s\n", call_details->call_arguments);
    for (guint i = 0; i < call_details->arguments->len; i++) {
        const struct cltape_shown_argument *argument =
            &g_array_index(call_details->arguments, struct cltape_shown_argument, i);
        cltape_print("    argument %u: %s%s%s\n", i, argument->parameter,
                     *argument->parameter ? " = " : "",
                     argument->value ? argument->value : "(not set)");
    }
    if (first->stats.wrong)
        print_elements(report);
    if (only_shows)
        cltape_print("  last kernel that could write there: %s\n", first->kernel);
    if (found->inputs == CLTAPE_INPUTS_SAME)
        cltape_print("  its inputs were the same on both targets\n");
    if (found->origin.call) {
        g_autofree char *later = call_title(&found->first);
        cltape_print("  %s then takes that as an input: %s\n", later, found->first.message);
    }
    if (found->verdict == CLTAPE_VERDICT_UNSTABLE)
        cltape_print("  the results vary from run to run\n");
}

static void print_side(const char *role, const struct cltape_side_report *side)
{
    g_autofree char *title = title_of(side->device),
                    *heading = g_strconcat("adapted for ", role, NULL);
    if (title)
        cltape_print("  %s: %s\n", role, title);
    cltape_print_each(heading, cltape_remarks_json(&side->adaptations));
}

void cltape_diff_report_print(const struct cltape_diff_report *report)
{
    const struct cltape_divergence *found = report->found;
    if (*found->reason)
        cltape_print("  %s\n", found->reason);
    if (report->call_details)
        print_first(report);
    if (found->totals.drifted && found->drift.call != found->first.call) {
        g_autofree char *title = call_title(&found->drift);
        cltape_print("  within tolerance: %" PRIu64 " result%s, first in %s; --exact stops there\n",
                     COUNTED(found->totals.drifted), title);
    }
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++)
        print_side(report->roles[role], &found->sides[role]);
    cltape_print_each("note", cltape_remarks_json(&found->notes));
}

struct cltape_diff_report *cltape_diff_targets(struct cltape_session *session)
{
    char **texts = cltape_flags.targets;
    if (!texts[CLTAPE_GOOD] || !texts[CLTAPE_BAD]) {
        cltape_error_set(&session->error, "name both targets, as in --good pocl.icd --bad gpu");
        return NULL;
    }
    g_autoptr(cltape_device_list) good =
        cltape_device_list_open(texts[CLTAPE_GOOD], true, &session->error);
    g_autoptr(cltape_device_list) bad =
        good ? cltape_device_list_open(texts[CLTAPE_BAD], true, &session->error) : NULL;
    struct cltape_pair pair = {{good, bad}};
    g_autofree struct cltape_divergence *found =
        bad ? cltape_diff(session, pair, NULL, session->repeat) : NULL;
    if (!found || !cltape_diff_check_recording(session, pair, found))
        return NULL;
    struct cltape_diff_report *report = cltape_diff_report_create(session, g_steal_pointer(&found));
    if (report)
        report->pair = (struct cltape_pair){{g_steal_pointer(&good), g_steal_pointer(&bad)}};
    return report;
}
