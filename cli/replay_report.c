#include "cli/replay_report.h"

#include "cli/difference.h"
#include "cli/quirks.h"

#include <inttypes.h>
#include <stdio.h>

int cltape_verdict_status(enum cltape_verdict verdict)
{
    if (verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return CLTAPE_EXIT_UNSUPPORTED;
    return verdict == CLTAPE_VERDICT_MATCH || verdict == CLTAPE_VERDICT_RUNNABLE
               ? CLTAPE_EXIT_OK
               : CLTAPE_EXIT_DIFFERENT;
}

void cltape_verdict_print_name(enum cltape_verdict verdict)
{
    int status = cltape_verdict_status(verdict);
    cltape_print_in(status == CLTAPE_EXIT_OK          ? CLTAPE_TONE_GOOD
                    : status == CLTAPE_EXIT_DIFFERENT ? CLTAPE_TONE_BAD
                                                      : CLTAPE_TONE_ODD,
                    cltape_verdict_name(verdict));
}

static bool has_difference(const struct cltape_findings *findings)
{
    return findings->verdict != CLTAPE_VERDICT_MATCH && findings->first.message[0];
}

static json_t *lacks_json(const struct cltape_remarks *lacks)
{
    json_t *list = json_array();
    for (const struct cltape_remark *lack = lacks->lines; lack < lacks->lines + lacks->count;
         lack++)
        json_array_append_new(
            list, json_pack("{so so so}", "what", cltape_json_text(lack->text), "call",
                            lack->call ? cltape_json_count(lack->call) : json_null(), "function",
                            cltape_json_text_or_null(cltape_remark_function(lack))));
    return list;
}

static json_t *uninitialised_json(const struct cltape_remarks *objects)
{
    json_t *list = json_array();
    for (const struct cltape_remark *object = objects->lines;
         object < objects->lines + objects->count; object++)
        json_array_append_new(list,
                              json_pack("{so so so}", "object", cltape_json_text(object->text),
                                        "bytes", cltape_json_count(object->uses), "call",
                                        cltape_json_count(object->call)));
    return list;
}

static json_t *pending_launches_json(const struct cltape_findings *findings)
{
    json_t *list = json_array();
    if (findings->verdict != CLTAPE_VERDICT_CRASH && findings->verdict != CLTAPE_VERDICT_HANG)
        return list;
    bool is_listed = !findings->current_kernel[0];
    for (const struct cltape_pending_launch *pending_launch = findings->pending_launches;
         pending_launch < findings->pending_launches + CLTAPE_MOST_PENDING_LAUNCHES;
         pending_launch++) {
        if (pending_launch->launches)
            json_array_append_new(list, cltape_json_text(pending_launch->kernel));
        is_listed |= pending_launch->launches &&
                     g_str_equal(pending_launch->kernel, findings->current_kernel);
    }
    if (!is_listed)
        json_array_append_new(list, cltape_json_text(findings->current_kernel));
    return list;
}

json_t *cltape_verdict_json(const char *trace, const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"trace", cltape_json_text(trace)},
        {"verdict", json_string(cltape_verdict_name(findings->verdict))},
        {"devices", cltape_json_texts(replay->devices)},
        {"fallback", cltape_json_text(replay->fallback)},
        {"calls", cltape_json_count(findings->calls)},
        {"complete", json_boolean(replay->is_complete)},
        {"outputs_checked", cltape_json_count(findings->outputs_checked)},
        {"tolerated_elements", cltape_json_count(findings->tolerated_elements)},
        {"uninitialised_bytes", cltape_json_count(findings->uninitialised_bytes)},
        {"uninitialised", uninitialised_json(&findings->uninitialised)},
        {"runs", json_integer(replay->runs)},
        {"matching_runs", json_integer(replay->matching_runs)},
        {"first",
         has_difference(findings) ? cltape_difference_json(&findings->first) : json_null()},
        {"kernels_in_flight", pending_launches_json(findings)},
        {"reason", cltape_json_text_or_null(findings->reason)},
        {"lacks", lacks_json(&findings->lacks)},
        {"adaptations", cltape_remarks_json(&findings->adaptations)},
        {"quirks", cltape_quirks_json(replay->rules)},
        {"notes", cltape_remarks_json(&findings->notes)},
    };
    json_t *document = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(document, members[i].key, members[i].value);
    return document;
}

static void print_cause(const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    const struct cltape_difference *first = &findings->first;
    for (const struct cltape_remark *lack = findings->lacks.lines;
         lack < findings->lacks.lines + findings->lacks.count; lack++)
        if (lack->call)
            cltape_print("  call %" PRIu64 " %s: the target lacks %s\n", lack->call,
                         cltape_remark_function(lack), lack->text);
        else
            cltape_print("  the target lacks %s\n", lack->text);
    if (findings->reason[0] && !findings->lacks.count)
        cltape_print("  %s\n", findings->reason);
    if (replay->runs > 1)
        cltape_print("  %u of %u runs matched the recording\n", replay->matching_runs,
                     replay->runs);
    if (findings->verdict == CLTAPE_VERDICT_UNSTABLE)
        cltape_print("  the results vary from run to run%s\n",
                     replay->runs > 1 ? "" : "; --repeat N shows how often");
    if (!has_difference(findings))
        return;
    cltape_print("  call %" PRIu64 " %s: %s\n", first->call, first->function, first->message);
    if (first->spread.wrong)
        cltape_spread_print(&first->spread);
    if (first->is_data && first->kernel[0])
        cltape_print("  last kernel that could write there: %s\n", first->kernel);
}

static void print_allowances(const struct cltape_findings *findings)
{
    const struct cltape_remarks *objects = &findings->uninitialised;
    if (findings->tolerated_elements)
        cltape_print("  within tolerance: %" PRIu64 " element%s\n",
                     COUNTED(findings->tolerated_elements));
    for (const struct cltape_remark *object = objects->lines;
         object < objects->lines + objects->count; object++)
        cltape_print("  not compared: %" PRIu64 " uninitialised byte%s of %s, from call %" PRIu64
                     " on\n",
                     COUNTED(object->uses), object->text, object->call);
    if (objects->left_out)
        cltape_print("  not compared: %" PRIu64 " uninitialised bytes in all\n",
                     findings->uninitialised_bytes);
}

void cltape_verdict_print(const char *trace, const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    cltape_print("%s: ", trace);
    cltape_verdict_print_name(findings->verdict);
    cltape_print(" (%" PRIu64 " of %" PRIu64 " calls replayed, %" PRIu64 " output%s checked)\n",
                 findings->calls, replay->recorded_calls, COUNTED(findings->outputs_checked));
    print_cause(replay);
    cltape_print_each("kernel in flight", pending_launches_json(findings));
    cltape_print_each("device", cltape_json_texts(replay->devices));
    if (replay->fallback)
        cltape_print("  fallback device: %s\n", replay->fallback);
    cltape_print_each("adapted", cltape_remarks_json(&findings->adaptations));
    for (guint i = 0; i < replay->rules->len; i++) {
        g_autofree char *line = cltape_rule_describe(replay->rules->pdata[i]);
        cltape_print("  quirk: %s\n", line);
    }
    print_allowances(findings);
    cltape_print_each("note", cltape_remarks_json(&findings->notes));
    fflush(stdout);
}
