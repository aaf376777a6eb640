#include "analysis/blessing/bless.h"

#include "analysis/blessing/transcription.h"
#include "analysis/traces/new_trace.h"

#include <inttypes.h>

struct blessing {
    struct cltape_composer composer;
    const struct cltape_transcription *transcription;
    const struct cltape_run *run; /* the transcription's first run */
    GHashTable *builds;           /* a program to the last call that built it; 0 to the last link */
    struct cltape_test_blessing *test; /* or NULL */
    GArray *unread;                    /* the objects still to be added, the next one last */
};

struct unread {
    uint64_t position;
    cltape_id object;
};

static struct cltape_outcome outcome_at(const struct blessing *blessing, uint64_t call)
{
    return cltape_run_outcome(blessing->run, CLTAPE_LOG_OUTCOME, call);
}

static struct cltape_value value_of(GBytes *bytes)
{
    return cltape_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void add_reference(struct blessing *blessing, cltape_id recorded)
{
    const struct cltape_plan *plan = blessing->run->plan;
    GBytes *printed = blessing->run->printed;
    struct cltape_value text = !blessing->run->findings.printer.call ? cltape_text("")
                               : printed                             ? value_of(printed)
                                                                     : cltape_null;
    for (size_t i = 0; i < plan->pairing_count; i++) {
        const struct cltape_device *device = plan->pairings[i].device;
        struct cltape_value fields[] = {cltape_handle(recorded), device->device_info,
                                        device->platform_info,
                                        cltape_transcription_fill(blessing->transcription), text};
        if (plan->pairings[i].recorded_device == recorded)
            cltape_composer_add(&blessing->composer, CLTAPE_RECORD_REFERENCE,
                                cltape_list_of(fields, G_N_ELEMENTS(fields)));
    }
}

/* Writes the LEAVE of a call. If the call went otherwise than recorded, what it gave out no longer
 * holds. */
static void leave(struct blessing *blessing, struct cltape_call call)
{
    struct cltape_outcome outcome = outcome_at(blessing, call.number);
    bool has_changed = outcome.verdict != CLTAPE_VERDICT_MATCH;
    if (outcome.difference.is_status)
        call.status = outcome.difference.status;
    if (outcome.difference.is_status && call.status != CL_SUCCESS)
        call.result = cltape_null;
    for (size_t i = 0; has_changed && i < call.function->parameter_count; i++)
        if (cltape_parameter_is_output(&call.function->parameters[i]) && call.args[i].type)
            call.args[i] = CLTAPE_OPAQUE;
    if (call.returned || has_changed || blessing->test)
        cltape_composer_leave(&blessing->composer, &call);
}

static void correct_build(struct blessing *blessing, struct cltape_value *fields)
{
    void *call =
        g_hash_table_lookup(blessing->builds, cltape_pointer(fields[CLTAPE_BUILD_PROGRAM].number));
    struct cltape_outcome outcome = outcome_at(
        blessing, (uintptr_t)(call ? call : g_hash_table_lookup(blessing->builds, NULL)));
    if (outcome.verdict == CLTAPE_VERDICT_MATCH)
        return;
    fields[CLTAPE_BUILD_STATUS] = cltape_number(
        (uint64_t)(outcome.difference.status == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR));
    fields[CLTAPE_BUILD_LOG] = cltape_text("");
}

/* `fields` are those of the record that come before its data. */
static void add_output(struct blessing *blessing, const struct cltape_value *fields,
                       struct cltape_transcribed output)
{
    struct cltape_value all[CLTAPE_OUTPUT_UNWRITTEN + 1];
    memcpy(all, fields, CLTAPE_CONTENT_DATA * sizeof *fields);
    all[CLTAPE_CONTENT_FLAGS].number &= ~(uint64_t)CLTAPE_CONTENT_HASHED;
    all[CLTAPE_CONTENT_DATA] = value_of(output.bytes);
    if (output.unwritten)
        all[CLTAPE_OUTPUT_UNWRITTEN] =
            cltape_bytes(output.unwritten, g_bytes_get_size(output.bytes));
    cltape_composer_add(&blessing->composer, CLTAPE_RECORD_OUTPUT,
                        cltape_list_of(all, G_N_ELEMENTS(all) - !output.unwritten));
}

static void correct_output(struct blessing *blessing, const struct cltape_record *record)
{
    if (CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_UNREAD)
        return;
    struct cltape_transcribed output = cltape_transcription_get(
        blessing->transcription, CLTAPE_LOG_OUTPUT, blessing->composer.position);
    if (output.bytes)
        add_output(blessing, record->fields.items, output);
    else
        cltape_composer_add(&blessing->composer, record->type, record->fields);
    g_free(output.unwritten);
}

static void add_contents(struct blessing *blessing, cltape_id object,
                         struct cltape_transcribed contents)
{
    struct cltape_layout layout = cltape_layout_linear(0, g_bytes_get_size(contents.bytes));
    struct cltape_value span[] = {cltape_number(0), cltape_number(layout.row_size)};
    struct cltape_value fields[] = {
        cltape_number(0), cltape_handle(object),
        cltape_number(CLTAPE_CONTENT_FOREIGN | CLTAPE_CONTENT_UNREAD),
        cltape_numbers_pack(&blessing->composer.arena, &layout, CLTAPE_LAYOUT_FIELD_COUNT),
        cltape_list_of(span, G_N_ELEMENTS(span))};
    add_output(blessing, fields, contents);
}

/* Scratch memory may rightly differ from run to run, and would then make the test flaky. */
static void add_unread_object(struct blessing *blessing, cltape_id object)
{
    struct cltape_transcribed contents =
        cltape_transcription_get(blessing->transcription, CLTAPE_LOG_CONTENTS, object);
    if (contents.is_changing)
        g_hash_table_add(blessing->test->varying, cltape_pointer(object));
    if (contents.bytes && !g_hash_table_contains(blessing->test->varying, cltape_pointer(object)))
        add_contents(blessing, object, contents);
    g_free(contents.unwritten);
}

static void add_unread(struct blessing *blessing, uint64_t position)
{
    for (GArray *list = blessing->unread; list->len; g_array_set_size(list, list->len - 1)) {
        struct unread next = g_array_index(list, struct unread, list->len - 1);
        if (next.position > position)
            return;
        add_unread_object(blessing, next.object);
    }
}

static int compare_unread(const void *first, const void *second)
{
    const struct unread *a = first, *b = second;
    if (a->position != b->position)
        return a->position < b->position ? 1 : -1;
    return (a->object < b->object) - (a->object > b->object);
}

static GArray *list_unread(const struct cltape_run *run)
{
    GArray *list = g_array_new(false, false, sizeof(struct unread));
    for (size_t i = 0; i < cltape_log_count(run->log, CLTAPE_LOG_UNREAD); i++) {
        struct unread unread = {.object = cltape_log_at(run->log, CLTAPE_LOG_UNREAD, i).key};
        if (cltape_log_copy(run->log, CLTAPE_LOG_UNREAD, unread.object, &unread.position,
                            sizeof unread.position))
            g_array_append_val(list, unread);
    }
    g_array_sort(list, compare_unread);
    return list;
}

static void copy(struct blessing *blessing, const struct cltape_record *record)
{
    struct cltape_value fields =
        cltape_composer_list(&blessing->composer, record->fields.items, record->fields.count);
    if (record->type == CLTAPE_RECORD_BUILD)
        correct_build(blessing, fields.items);
    cltape_composer_add(&blessing->composer, record->type, fields);
    if (record->type == CLTAPE_RECORD_DEVICE)
        add_reference(blessing, CLTAPE_FIELD(record, DEVICE_ID)->number);
}

static void take(struct blessing *blessing, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    add_unread(blessing,
               record->type == CLTAPE_RECORD_END ? CLTAPE_AT_END : blessing->composer.position);
    if (record->type == CLTAPE_RECORD_ENTER && call->function->operation == CLTAPE_OP_BUILD)
        g_hash_table_insert(blessing->builds, cltape_pointer(CLTAPE_ARG_ID(call, program)),
                            cltape_pointer(call->number));
    if (record->type == CLTAPE_RECORD_ENTER)
        cltape_composer_enter(&blessing->composer, call);
    else if (record->type == CLTAPE_RECORD_LEAVE)
        leave(blessing, *call);
    else if (record->type == CLTAPE_RECORD_OUTPUT)
        correct_output(blessing, record);
    else if (record->type != CLTAPE_RECORD_REFERENCE && !cltape_record_is_deep(record))
        copy(blessing, record);
}

/* A test that expects a failure would make a regression of its fix. */
static char *explain_new_failure(const struct cltape_run *run, uint64_t calls)
{
    for (uint64_t call = 1; call <= calls; call++) {
        struct cltape_difference difference =
            cltape_run_outcome(run, CLTAPE_LOG_OUTCOME, call).difference;
        if (difference.status != CL_SUCCESS)
            return g_strdup_printf("call %" PRIu64 " %s: %s", call, difference.function,
                                   difference.message);
    }
    return NULL;
}

static bool write_trace(struct blessing blessing, const char *source, const char *path,
                        struct cltape_error *error)
{
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    blessing.builds = builds;
    g_autoptr(GArray) unread = blessing.unread = list_unread(blessing.run);
    if (!blessing.test)
        g_array_set_size(unread, 0);
    if (!cltape_composer_begin(&blessing.composer, source, path, error))
        return false;
    while (cltape_composer_next(&blessing.composer))
        take(&blessing, &blessing.composer.record);
    add_unread(&blessing, CLTAPE_AT_END);
    return cltape_composer_finish(&blessing.composer);
}

bool cltape_bless(struct cltape_replay_setup setup, struct cltape_test_blessing *test,
                  const char *path, char **reason, struct cltape_error *error)
{
    *reason = NULL;
    g_autoptr(cltape_transcription) transcription = cltape_transcribe(setup, test, error);
    if (!transcription)
        return false;
    const struct cltape_run *run = transcription->zeroed;
    if (run->findings.verdict != CLTAPE_VERDICT_MATCH)
        *reason = cltape_findings_explain(&run->findings);
    else if (test)
        *reason = explain_new_failure(run, setup.prescan->calls);
    if (!*reason && transcription->varies && !setup.options->tolerance.is_given)
        *reason = g_strdup(CLTAPE_TARGET_VARIES);
    if (test)
        test->uses_uninitialised_memory =
            transcription->has_derived_bytes && !transcription->varies;
    struct blessing blessing = {.transcription = transcription, .run = run, .test = test};
    return *reason || write_trace(blessing, setup.prescan->path, path, error);
}
