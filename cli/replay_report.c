#include "cli/replay_report.h"

#include <math.h>
#include <string.h>

/* An element that JSON has no number for becomes a string. */
static json_t *element_json(enum cltape_element element, const uint8_t *bytes)
{
    double value = cltape_element_value(element, bytes);
    if (!isfinite(value) ||
        (element == CLTAPE_ULONG && cltape_element_bits(element, bytes) > INT64_MAX))
        return json_string(cltape_element_label(element, bytes).text);
    return cltape_elements[element].type_class == CLTAPE_REAL
               ? json_real(value)
               : json_integer((json_int_t)cltape_element_bits(element, bytes));
}

static json_t *sample_json(const struct cltape_sample *sample)
{
    enum cltape_element element = sample->element;
    return json_pack(
        "{ss so so so so}", "type", cltape_elements[element].name, "offset",
        cltape_json_count(sample->offset), "expected", element_json(element, sample->expected),
        "actual", element_json(element, sample->actual), "ulps",
        cltape_json_count(cltape_element_steps(element, sample->expected, sample->actual)));
}

static json_t *stats_json(const struct cltape_element_stats *stats)
{
    json_t *telltales = json_array(), *samples = json_array();
    for (enum cltape_telltale telltale = 0; telltale < CLTAPE_TELLTALE_COUNT; telltale++)
        if (stats->telltales >> telltale & 1)
            json_array_append_new(telltales, json_string(cltape_telltale_name(telltale)));
    for (uint64_t i = 0; i < MIN(stats->wrong, CLTAPE_MOST_SAMPLES); i++)
        json_array_append_new(samples, sample_json(&stats->first[i]));
    return json_pack("{so so so so so}", "elements", cltape_json_count(stats->elements),
                     "differing", cltape_json_count(stats->wrong), "worst",
                     sample_json(&stats->worst), "samples", samples, "telltales", telltales);
}

json_t *cltape_difference_json(const struct cltape_difference *first)
{
    if (!first)
        return json_null();
    json_t *difference = json_pack(
        "{so so so so so so so so}", "call", cltape_json_count(first->call), "function",
        cltape_json_text_or_null(first->function), "kernel",
        cltape_json_text_or_null(first->kernel), "object",
        cltape_json_text_or_null(first->object ? cltape_object_label(first->object).text : NULL),
        "offset", first->is_data ? cltape_json_count(first->offset) : json_null(), "expected",
        first->stats.wrong ? json_integer(first->expected_byte)
                           : cltape_json_text_or_null(first->expected.text),
        "actual",
        first->stats.wrong ? json_integer(first->actual_byte)
                           : cltape_json_text_or_null(first->actual.text),
        "message", cltape_json_text(first->message));
    if (first->stats.wrong)
        json_object_update_new(difference, stats_json(&first->stats));
    return difference;
}

json_t *cltape_remarks_json(const struct cltape_remarks *remarks)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < remarks->count; i++) {
        g_autofree char *text = cltape_remark_describe(&remarks->lines[i]);
        json_array_append_new(list, cltape_json_text(text));
    }
    if (remarks->left_out)
        json_array_append_new(list, json_sprintf("and %" PRIu64 " more", remarks->left_out));
    return list;
}

void cltape_print_each(const char *heading, json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        cltape_print("  %s: %s\n", heading, json_string_value(json_array_get(lines, i)));
    json_decref(lines);
}

static void print_sample(const struct cltape_sample *sample)
{
    enum cltape_element element = sample->element;
    double expected = cltape_element_value(element, sample->expected),
           actual = cltape_element_value(element, sample->actual);
    cltape_print("the %s at offset %" PRIu64 ": %s for %s", cltape_elements[element].name,
                 sample->offset, cltape_element_label(element, sample->actual).text,
                 cltape_element_label(element, sample->expected).text);
    /* With only two digits, 100 would be printed as 1e+02. */
    double percent = 100 * fabs(actual / expected - 1);
    bool is_large = percent >= 99.5;
    if (cltape_elements[element].type_class == CLTAPE_REAL && isfinite(actual / expected))
        cltape_print(" (%.*g%%, %" PRIu64 " ULP)", is_large ? 6 : 2,
                     is_large ? round(percent) : percent,
                     cltape_element_steps(element, sample->expected, sample->actual));
    cltape_print("\n");
}

void cltape_element_stats_print(const struct cltape_element_stats *stats)
{
    cltape_print("  %" PRIu64 " of %" PRIu64 " elements differ%s; the worst is ", stats->wrong,
                 stats->elements, stats->wrong == 1 ? "s" : "");
    print_sample(&stats->worst);
    for (enum cltape_telltale telltale = 0; telltale < CLTAPE_TELLTALE_COUNT; telltale++)
        if (stats->telltales >> telltale & 1)
            cltape_print("  %s\n", cltape_telltale_meaning(telltale));
}

static json_t *text_json(const struct cltape_rule *rule, enum cltape_key key)
{
    g_autofree char *text = cltape_rule_text(rule, key);
    return cltape_json_text_or_null(text);
}

json_t *cltape_quirks_json(const GPtrArray *rules)
{
    json_t *list = json_array();
    for (guint i = 0; i < rules->len; i++) {
        const struct cltape_rule *rule = rules->pdata[i];
        g_autoptr(GPtrArray) actions = cltape_rule_actions(rule);
        json_array_append_new(
            list, json_pack("{so so so so so sb}", "name", cltape_json_text(rule->name), "actions",
                            cltape_json_texts(actions), "warning", text_json(rule, CLTAPE_KEY_warn),
                            "reason", text_json(rule, CLTAPE_KEY_reason), "source",
                            text_json(rule, CLTAPE_KEY_source), "reproduced",
                            (rule->keys & CLTAPE_KEY_BIT(reproduced)) != 0));
    }
    return list;
}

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

static json_t *tolerated_json(const struct cltape_tolerated *worst)
{
    if (!worst->explanation)
        return json_null();
    json_t *object = sample_json(&worst->sample);
    json_object_update_new(
        object, json_pack("{so so so ss}", "call", cltape_json_count(worst->call), "object",
                          cltape_json_text_or_null(
                              worst->object ? cltape_object_label(worst->object).text : NULL),
                          "kernel", cltape_json_text_or_null(worst->kernel), "why",
                          cltape_explanation_name(worst->explanation)));
    return object;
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

json_t *cltape_replay_json(const char *trace, const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    const struct cltape_json_member members[] = {
        {"trace", cltape_json_text(trace)},
        {"verdict", json_string(cltape_verdict_name(findings->verdict))},
        {"devices", cltape_json_texts(replay->devices)},
        {"fallback", cltape_json_text(replay->fallback)},
        {"calls", cltape_json_count(findings->calls)},
        {"complete", json_boolean(replay->is_complete)},
        {"outputs_checked", cltape_json_count(findings->outputs_checked)},
        {"launches_checked", cltape_json_count(findings->deep.launches)},
        {"tolerated_elements", cltape_json_count(findings->tolerated_elements)},
        {"worst_tolerated", tolerated_json(&findings->worst_tolerated)},
        {"unjudged", cltape_remarks_json(&findings->unjudged_causes)},
        {"uninitialised_bytes", cltape_json_count(findings->uninitialised_bytes)},
        {"uninitialised", uninitialised_json(&findings->uninitialised)},
        {"runs", json_integer(replay->runs)},
        {"matching_runs", json_integer(replay->matching_runs)},
        {"first", cltape_difference_json(cltape_findings_difference(findings))},
        {"kernels_in_flight", pending_launches_json(findings)},
        {"reason", cltape_json_text_or_null(findings->reason)},
        {"lacks", lacks_json(&findings->lacks)},
        {"adaptations", cltape_remarks_json(&findings->adaptations)},
        {"quirks", cltape_quirks_json(replay->rules)},
        {"notes", cltape_remarks_json(&findings->notes)},
    };
    return cltape_json_object(members, G_N_ELEMENTS(members));
}

static void print_cause(const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    const struct cltape_difference *first = cltape_findings_difference(findings);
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
    if (!first)
        return;
    cltape_print("  call %" PRIu64 " %s: %s\n", first->call, first->function, first->message);
    if (first->stats.wrong)
        cltape_element_stats_print(&first->stats);
    if (first->is_deep && first->kernel[0])
        cltape_print("  the first result that is wrong is that of kernel %s%s\n", first->kernel,
                     first->has_recorded_inputs ? ", which had the recorded inputs" : "");
    else if (first->is_data && first->kernel[0])
        cltape_print("  last kernel that could write there: %s\n", first->kernel);
}

static void print_tolerated(const struct cltape_findings *findings)
{
    const struct cltape_tolerated *worst = &findings->worst_tolerated;
    if (!findings->tolerated_elements)
        return;
    cltape_print("  within tolerance: %" PRIu64 " element%s\n",
                 COUNTED(findings->tolerated_elements));
    if (worst->explanation > CLTAPE_REORDERED) {
        cltape_print("    the worst, at call %" PRIu64 "%s%s, is ", worst->call,
                     *worst->kernel ? " after " : "", worst->kernel);
        print_sample(&worst->sample);
    }
    cltape_print("    %s\n", cltape_explanation_meaning(worst->explanation));
}

static void print_allowances(const struct cltape_findings *findings)
{
    const struct cltape_remarks *objects = &findings->uninitialised,
                                *causes = &findings->unjudged_causes;
    print_tolerated(findings);
    for (uint32_t i = 0; i < causes->count; i++) {
        g_autofree char *cause = cltape_remark_describe(&causes->lines[i]);
        if (causes->lines[i].uses > 1 || !strstr(findings->reason, causes->lines[i].text))
            cltape_print("  not judged: %s\n", cause);
    }
    for (const struct cltape_remark *object = objects->lines;
         object < objects->lines + objects->count; object++)
        cltape_print("  not compared: %" PRIu64 " uninitialised byte%s of %s, from call %" PRIu64
                     " on\n",
                     COUNTED(object->uses), object->text, object->call);
    if (objects->left_out)
        cltape_print("  not compared: %" PRIu64 " uninitialised bytes in all\n",
                     findings->uninitialised_bytes);
}

void cltape_replay_print(const char *trace, const struct cltape_replay *replay)
{
    const struct cltape_findings *findings = &replay->findings;
    cltape_print("%s: ", trace);
    cltape_verdict_print_name(findings->verdict);
    cltape_print(" (%" PRIu64 " of %" PRIu64 " calls replayed, %" PRIu64 " output%s",
                 findings->calls, replay->recorded_calls, COUNTED(findings->outputs_checked));
    if (findings->deep.launches)
        cltape_print(" and %" PRIu64 " of %" PRIu64 " launches", findings->deep.launches,
                     findings->launches);
    cltape_print(" checked)\n");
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
