#include "analysis/traces/bless.h"

#include "analysis/traces/composer.h"
#include "replayer/observers/transcript.h"

#include <inttypes.h>

struct blessing {
    struct cltape_composer composer;
    const struct cltape_observation *run;
    GHashTable *builds; /* a program to the last call that built it; 0 to the last link */
    bool is_test;
};

static struct cltape_deviation deviation_at(const struct blessing *blessing, uint64_t call)
{
    return cltape_observation_deviation(blessing->run, CLTAPE_DEPOSIT_DEVIATION, call);
}

static void add_reference(struct blessing *blessing, cltape_id recorded)
{
    const struct cltape_playback *playback = &blessing->run->production->job.playback;
    GBytes *printed = cltape_observation_printed(blessing->run);
    struct cltape_value text =
        !blessing->run->findings.printer.call ? cltape_text("")
        : printed ? cltape_bytes(g_bytes_get_data(printed, NULL), g_bytes_get_size(printed))
                  : cltape_null;
    for (size_t i = 0; i < playback->pairing_count; i++) {
        const struct cltape_device *device = playback->pairings[i].device;
        struct cltape_value fields[] = {cltape_handle(recorded), device->device_info,
                                        device->platform_info, cltape_number(0), text};
        if (playback->recorded_devices[i] == recorded)
            cltape_composer_add(&blessing->composer, CLTAPE_RECORD_REFERENCE,
                                cltape_list_of(fields, G_N_ELEMENTS(fields)));
    }
}

/* What the call gave out no longer holds if it went another way. */
static void leave(struct blessing *blessing, struct cltape_call call)
{
    struct cltape_deviation deviation = deviation_at(blessing, call.number);
    bool has_changed = deviation.verdict != CLTAPE_VERDICT_MATCH;
    if (deviation.difference.is_status)
        call.status = deviation.difference.status;
    if (deviation.difference.is_status && call.status != CL_SUCCESS)
        call.result = cltape_null;
    for (size_t i = 0; has_changed && i < call.function->parameter_count; i++)
        if (cltape_parameter_is_output(&call.function->parameters[i]) && call.args[i].type)
            call.args[i] = CLTAPE_OPAQUE;
    if (call.returned || has_changed || blessing->is_test)
        cltape_composer_leave(&blessing->composer, &call);
}

static void correct_build(struct blessing *blessing, struct cltape_value *fields)
{
    void *call =
        g_hash_table_lookup(blessing->builds, cltape_pointer(fields[CLTAPE_BUILD_PROGRAM].number));
    struct cltape_deviation deviation = deviation_at(
        blessing, (uintptr_t)(call ? call : g_hash_table_lookup(blessing->builds, NULL)));
    if (deviation.verdict == CLTAPE_VERDICT_MATCH)
        return;
    fields[CLTAPE_BUILD_STATUS] = cltape_number(
        (uint64_t)(deviation.difference.status == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR));
    fields[CLTAPE_BUILD_LOG] = cltape_text("");
}

static void correct_output(struct blessing *blessing, struct cltape_value *fields)
{
    GBytes *bytes =
        g_hash_table_lookup(cltape_deposits_of(blessing->run->deposits, CLTAPE_DEPOSIT_OUTPUT),
                            cltape_pointer(blessing->composer.position));
    if (!bytes)
        return;
    fields[CLTAPE_CONTENT_FLAGS].number &= ~(uint64_t)CLTAPE_CONTENT_HASHED;
    fields[CLTAPE_CONTENT_DATA] =
        cltape_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void copy(struct blessing *blessing, const struct cltape_record *record)
{
    struct cltape_value fields =
        cltape_composer_list(&blessing->composer, record->fields.items, record->fields.count);
    if (record->type == CLTAPE_RECORD_BUILD)
        correct_build(blessing, fields.items);
    if (record->type == CLTAPE_RECORD_OUTPUT)
        correct_output(blessing, fields.items);
    cltape_composer_add(&blessing->composer, record->type, fields);
    if (record->type == CLTAPE_RECORD_DEVICE)
        add_reference(blessing, CLTAPE_FIELD(record, DEVICE_ID)->number);
}

static void take(struct blessing *blessing, const struct cltape_record *record)
{
    const struct cltape_call *call = record->call;
    if (record->type == CLTAPE_RECORD_ENTER && call->function->operation == CLTAPE_OP_BUILD)
        g_hash_table_insert(blessing->builds, cltape_pointer(CLTAPE_ARG_ID(call, program)),
                            cltape_pointer(call->number));
    if (record->type == CLTAPE_RECORD_ENTER)
        cltape_composer_enter(&blessing->composer, call);
    else if (record->type == CLTAPE_RECORD_LEAVE)
        leave(blessing, *call);
    else if (record->type != CLTAPE_RECORD_REFERENCE)
        copy(blessing, record);
}

/* A test that expects a failure would make a regression of its fix. */
static char *explain_new_failure(const struct cltape_observation *run, uint64_t calls)
{
    for (uint64_t call = 1; call <= calls; call++) {
        struct cltape_difference difference =
            cltape_observation_deviation(run, CLTAPE_DEPOSIT_DEVIATION, call).difference;
        if (difference.status != CL_SUCCESS)
            return g_strdup_printf("call %" PRIu64 " %s: %s", call, difference.function,
                                   difference.message);
    }
    return NULL;
}

static bool bless(struct cltape_booking booking, bool is_test, const char *path, char **obstacle,
                  struct cltape_error *error)
{
    struct cltape_observer transcript = cltape_transcript();
    g_autoptr(cltape_observation) run = cltape_observe(booking, &transcript, error);
    *obstacle = run && run->findings.verdict != CLTAPE_VERDICT_MATCH
                    ? cltape_findings_explain(&run->findings)
                    : NULL;
    if (run && !*obstacle && is_test)
        *obstacle = explain_new_failure(run, booking.outline->calls);
    if (!run || *obstacle)
        return run;
    g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
    struct blessing blessing = {.run = run, .builds = builds, .is_test = is_test};
    if (!cltape_composer_begin(&blessing.composer, booking.outline->path, path, error))
        return false;
    while (cltape_composer_next(&blessing.composer))
        take(&blessing, &blessing.composer.record);
    return cltape_composer_finish(&blessing.composer);
}

bool cltape_bless(struct cltape_booking booking, const char *path, char **obstacle,
                  struct cltape_error *error)
{
    return bless(booking, false, path, obstacle, error);
}

bool cltape_bless_as_test(struct cltape_booking booking, const char *path, char **obstacle,
                          struct cltape_error *error)
{
    return bless(booking, true, path, obstacle, error);
}
