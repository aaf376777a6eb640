#include "cli/diff_report.h"

#include "analysis/check/check.h"
#include "analysis/reports/record_advice.h"
#include "analysis/text/text.h"
#include "cli/check_report.h"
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
    g_clear_pointer(&report->check, cltape_check_destroy);
    g_clear_pointer(&report->candidates, g_array_unref);
    g_free(report->recording_title);
    g_free(report->record_command);
    g_free(report);
}

static char *title_of(const struct cltape_diff_report *report, enum cltape_role role)
{
    const struct cltape_device *device = report->found->sides[role].device;
    return device ? cltape_device_title(&device->device_info, &device->platform_info)
                  : g_strdup(role == CLTAPE_BAD ? report->recording_title : NULL);
}

static json_t *candidates_json(const GArray *candidates)
{
    json_t *list = json_array();
    for (guint i = 0; candidates && i < candidates->len; i++) {
        const struct cltape_candidate_kernel *kernel =
            &g_array_index(candidates, struct cltape_candidate_kernel, i);
        json_array_append_new(list,
                              json_pack("{so so so so}", "kernel", cltape_json_text(kernel->name),
                                        "launches", cltape_json_count(kernel->launches),
                                        "first_call", cltape_json_count(kernel->first_call),
                                        "last_call", cltape_json_count(kernel->last_call)));
    }
    return list;
}

static json_t *side_json(const struct cltape_diff_report *report, enum cltape_role role)
{
    const struct cltape_side_report *side = &report->found->sides[role];
    g_autofree char *title = title_of(report, role);
    return json_pack("{so so}", "device", cltape_json_text(title), "adaptations",
                     cltape_remarks_json(&side->adaptations));
}

json_t *cltape_diff_report_first_json(const struct cltape_diff_report *report)
{
    if (!report->call_details)
        return json_null();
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
    return json_pack("{ss so so so so so so so so so so so}", "verdict",
                     cltape_verdict_name(found->verdict), "first",
                     cltape_diff_report_first_json(report), "reason",
                     cltape_json_text_or_null(found->reason), "results_compared",
                     cltape_json_count(found->totals.compared), "results_drifted",
                     cltape_json_count(found->totals.drifted), "first_drift",
                     found->totals.drifted ? cltape_difference_json(&found->drift) : json_null(),
                     "good", side_json(report, CLTAPE_GOOD), "bad", side_json(report, CLTAPE_BAD),
                     "candidates", candidates_json(report->candidates), "record_command",
                     cltape_json_text(report->record_command), "notes",
                     cltape_remarks_json(&found->notes), "check", cltape_check_json(report->check));
}

static char *call_title(const struct cltape_difference *difference)
{
    return cltape_call_title(difference->call, difference->function,
                             *difference->kernel ? difference->kernel : NULL);
}

static void print_elements(const struct cltape_diff_report *report)
{
    const struct cltape_element_stats *stats = &report->cause->stats;
    cltape_element_stats_print(stats);
    for (uint64_t i = 0; i < MIN(stats->wrong, CLTAPE_MOST_SAMPLES); i++) {
        const struct cltape_sample *sample = &stats->first[i];
        g_autofree char *place =
            cltape_sample_place(&report->call_details->memory, sample->element, sample->offset);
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
    if (!report->candidates)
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

static void print_candidates(const struct cltape_diff_report *report)
{
    for (guint i = 0; i < report->candidates->len; i++) {
        const struct cltape_candidate_kernel *kernel =
            &g_array_index(report->candidates, struct cltape_candidate_kernel, i);
        cltape_print("  may be at fault: %s, ", kernel->name);
        if (kernel->launches > 1)
            cltape_print("%" PRIu64 " launches from call %" PRIu64 " to ", kernel->launches,
                         kernel->first_call);
        cltape_print("call %" PRIu64 "\n", kernel->last_call);
    }
    if (report->record_command)
        cltape_print("  %s, ask the user for this recording:\n    %s\n",
                     report->found->first.is_deep ? "for all of its inputs and its result"
                                                  : "to find the launch",
                     report->record_command);
}

static void print_side(const struct cltape_diff_report *report, enum cltape_role role)
{
    const struct cltape_side_report *side = &report->found->sides[role];
    g_autofree char *title = title_of(report, role),
                    *heading = g_strconcat("adapted for ", report->roles[role], NULL);
    if (title)
        cltape_print("  %s: %s%s\n", report->roles[role], side->device ? "" : "the recording, on ",
                     title);
    cltape_print_each(heading, cltape_remarks_json(&side->adaptations));
}

void cltape_diff_report_print(const struct cltape_diff_report *report)
{
    const struct cltape_divergence *found = report->found;
    cltape_check_print_blame(report->check);
    if (*found->reason)
        cltape_print("  %s\n", found->reason);
    if (report->call_details)
        print_first(report);
    if (report->candidates)
        print_candidates(report);
    if (found->totals.drifted && found->drift.call != found->first.call) {
        g_autofree char *title = call_title(&found->drift);
        cltape_print("  within tolerance: %" PRIu64 " result%s, first in %s; --exact stops there\n",
                     COUNTED(found->totals.drifted), title);
    }
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++)
        print_side(report, role);
    cltape_check_print_outcome(report->check);
    cltape_print_each("note", cltape_remarks_json(&found->notes));
}

/* A deep trace that names no launch needs more of the kernel that wrote the wrong output. */
static bool advise(struct cltape_session *session, struct cltape_diff_report *report)
{
    const struct cltape_difference *first = &report->found->first;
    bool lacks_inputs = first->is_deep && !first->has_recorded_inputs && *first->kernel;
    if (!report->candidates->len && !(report->found->kind && lacks_inputs))
        return true;
    report->record_command = cltape_deep_record_command(
        session->prescan->path, session->prescan->is_deep ? first->kernel : "", &session->error);
    return report->record_command;
}

static struct cltape_diff_report *diff_recording(struct cltape_session *session, const char *target)
{
    g_autoptr(cltape_device_list) good = cltape_device_list_open(target, false, &session->error);
    g_autoptr(GArray) candidates =
        g_array_new(false, false, sizeof(struct cltape_candidate_kernel));
    struct cltape_divergence *found =
        good ? cltape_diff_recording(session, good, candidates) : NULL;
    g_autoptr(cltape_diff_report) report = found ? cltape_diff_report_create(session, found) : NULL;
    if (!report)
        return NULL;
    report->pair.targets[CLTAPE_GOOD] = g_steal_pointer(&good);
    report->candidates = g_steal_pointer(&candidates);
    report->recording_title = cltape_recording_title(session->prescan);
    return advise(session, report) ? g_steal_pointer(&report) : NULL;
}

static struct cltape_diff_report *diff_pair(struct cltape_session *session, char **targets)
{
    g_autoptr(cltape_device_list) good =
        cltape_device_list_open(targets[CLTAPE_GOOD], true, &session->error);
    g_autoptr(cltape_device_list) bad =
        good ? cltape_device_list_open(targets[CLTAPE_BAD], true, &session->error) : NULL;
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

struct cltape_diff_report *cltape_diff_targets(struct cltape_session *session)
{
    char **targets = cltape_flags.targets;
    if (!targets[CLTAPE_GOOD]) {
        cltape_error_set(&session->error, "name the target that is right, as in --good pocl.icd; "
                                          "without --bad, it is compared with the recording");
        return NULL;
    }
    struct cltape_diff_report *report = targets[CLTAPE_BAD]
                                            ? diff_pair(session, targets)
                                            : diff_recording(session, targets[CLTAPE_GOOD]);
    if (report && report->call_details && !cltape_flags.wants_no_check)
        report->check =
            cltape_check_difference(session, report->pair.targets[CLTAPE_GOOD], report->cause);
    return report;
}
