#include "analysis/faults/recording.h"

#include "analysis/traces/new_trace.h"
#include "model/graph/graph.h"
#include "model/state/state.h"

#include <inttypes.h>

static void count_launch(GArray *candidates, const char *kernel, uint64_t call)
{
    guint i = 0;
    while (i < candidates->len &&
           g_array_index(candidates, struct cltape_candidate_kernel, i).name != kernel)
        i++;
    if (i == candidates->len)
        g_array_append_vals(candidates,
                            &(struct cltape_candidate_kernel){kernel, .first_call = call}, 1);
    g_array_index(candidates, struct cltape_candidate_kernel, i).launches++;
    g_array_index(candidates, struct cltape_candidate_kernel, i).last_call = call;
}

/* Lists the launches whose results can reach the wrong output. */
static bool list_candidates(struct cltape_session *session, struct cltape_divergence *found,
                            GArray *candidates)
{
    const char *trace = session->prescan->path;
    g_autoptr(cltape_graph) graph = cltape_graph_create(trace, found->output, &session->error);
    g_autoptr(cltape_walk) walk = graph ? cltape_walk_open(trace, 0, &session->error) : NULL;
    if (!walk)
        return false;
    g_autofree bool *feeders = cltape_selection_through(graph, 0);
    cltape_selection_slice(graph, feeders, MIN(found->output, graph->calls));
    while (cltape_walk_next(walk, &session->error)) {
        const struct cltape_call *call = walk->record.call;
        if (walk->record.type != CLTAPE_RECORD_ENTER || !feeders[call->number] ||
            call->function->operation != CLTAPE_OP_LAUNCH)
            continue;
        const char *kernel = cltape_state_kernel_of(&walk->state, call);
        count_launch(candidates, kernel ? kernel : "", call->number);
        found->totals.last_suspect = call->number;
        if (!found->totals.first_suspect)
            found->totals.first_suspect = call->number;
    }
    return !walk->failed;
}

/* A replay has the recorded result code as the expected one. */
static void take_call_outcome(struct cltape_divergence *found)
{
    struct cltape_outcome *good = &found->sides[CLTAPE_GOOD].call_outcome;
    *good = (struct cltape_outcome){found->verdict, .difference = found->first};
    found->kind = CLTAPE_WRONG_CALL_OUTCOME;
    found->first.expected = good->difference.actual;
    found->first.actual = good->difference.expected;
}

static void take_findings(struct cltape_divergence *found, const struct cltape_findings *findings)
{
    found->verdict = findings->verdict;
    found->notes = findings->notes;
    found->sides[CLTAPE_GOOD].adaptations = findings->adaptations;
    found->totals.compared = findings->outputs_checked + findings->deep.results;
    g_strlcpy(found->reason, findings->reason, sizeof found->reason);
    if (cltape_findings_difference(findings))
        found->first = findings->first;
    if (findings->verdict == CLTAPE_VERDICT_MATCH ||
        findings->verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return;
    if (findings->verdict != CLTAPE_VERDICT_MISMATCH || found->first.is_printed) {
        cltape_remarks_add(&found->notes, "that is the good target's own doing, and says nothing "
                                          "about the recording; name another with --good");
    } else if (!found->first.is_data) {
        take_call_outcome(found);
    } else if (found->first.is_deep) {
        found->kind = CLTAPE_WRONG_RESULT;
        found->inputs =
            found->first.has_recorded_inputs ? CLTAPE_INPUTS_SAME : CLTAPE_INPUTS_UNKNOWN;
    } else {
        found->output = found->first.call;
    }
}

struct cltape_divergence *cltape_diff_recording(struct cltape_session *session,
                                                struct cltape_device_list *good, GArray *candidates)
{
    cltape_session_progress(session, "replaying on the good target");
    session->options.doubts_recording = true;
    g_autoptr(cltape_replay) replay = cltape_session_replay(session, good);
    session->options.doubts_recording = false;
    if (!replay)
        return NULL;
    g_autofree struct cltape_divergence *found = g_new0(struct cltape_divergence, 1);
    found->sides[CLTAPE_GOOD].device = replay->device;
    take_findings(found, &replay->findings);
    uint64_t unfinished = replay->findings.deep.latest_unchecked;
    if (found->verdict == CLTAPE_VERDICT_MATCH && unfinished &&
        (session->prescan->was_killed || !session->prescan->facts.complete))
        cltape_remarks_add(&found->notes,
                           "the recording ends before the launch at call %" PRIu64
                           " had a result; if it crashed or hung there, 'cltape extract --call "
                           "%" PRIu64 "' cuts that launch out",
                           unfinished, unfinished);
    return !found->output || list_candidates(session, found, candidates) ? g_steal_pointer(&found)
                                                                         : NULL;
}

char *cltape_recording_title(const struct cltape_prescan *prescan)
{
    const struct cltape_recorded_device *device = cltape_prescan_first_device(prescan);
    return device ? cltape_device_title(&device->reference_info, &device->reference_platform_info)
                  : NULL;
}

static char *describe_fault(const struct cltape_prescan *prescan,
                            const struct cltape_difference *wrong)
{
    g_autofree char *device = cltape_recording_title(prescan);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s gave a wrong result for %s, in which %s",
                    device ? device : "the recorded device",
                    *wrong->kernel ? wrong->kernel : wrong->function, wrong->message);
    for (uint64_t i = 0; i < MIN(wrong->stats.wrong, CLTAPE_MOST_SAMPLES); i++) {
        const struct cltape_sample *sample = &wrong->stats.first[i];
        g_string_append_printf(text, "; at offset %" PRIu64 " it had %s for %s", sample->offset,
                               cltape_element_label(sample->element, sample->actual).text,
                               cltape_element_label(sample->element, sample->expected).text);
    }
    return g_string_free(text, false);
}

/* Sets the record's sketch and data. The caller must free `*bytes`. */
static bool read_record(struct cltape_session *session, uint64_t position,
                        struct cltape_deep_record *record, uint8_t **bytes)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(session->prescan->path, 0, &session->error);
    while (walk && walk->state.position < position && cltape_walk_next(walk, &session->error))
        continue;
    if (!walk || walk->failed)
        return false;
    if (walk->record.type != CLTAPE_RECORD_DEEP)
        return CLTAPE_FAIL(&session->error, "%s has changed; leave it in place while it replays",
                           session->prescan->path);
    size_t size = cltape_content_size(&walk->record);
    *bytes = g_malloc(size);
    record->data = cltape_bytes(*bytes, size);
    record->sketch = cltape_record_sketch(&walk->record);
    return cltape_reader_copy(walk->reader, CLTAPE_FIELD(&walk->record, CONTENT_DATA), 0, *bytes,
                              size, &session->error);
}

static void copy_record(struct cltape_composer *composer)
{
    const struct cltape_record *record = &composer->record;
    if (record->type == CLTAPE_RECORD_ENTER)
        cltape_composer_enter(composer, record->call);
    else if (record->type == CLTAPE_RECORD_LEAVE)
        cltape_composer_leave(composer, record->call);
    else
        cltape_composer_add(composer, record->type, record->fields);
}

bool cltape_recording_add_fault(struct cltape_session *session,
                                const struct cltape_difference *wrong, const char *trace,
                                const char *path)
{
    g_autofree char *text = describe_fault(session->prescan, wrong);
    struct cltape_deep_record fault = {.object = wrong->object, .fault = cltape_text(text)};
    struct cltape_composer composer;
    g_autofree uint8_t *data = NULL;
    if (!read_record(session, wrong->position, &fault, &data) ||
        !cltape_composer_begin(&composer, trace, path, &session->error))
        return false;
    while (cltape_composer_next(&composer))
        copy_record(&composer);
    cltape_composer_add(&composer, CLTAPE_RECORD_DEEP, cltape_deep_fields(&composer.arena, fault));
    return cltape_composer_finish(&composer);
}
