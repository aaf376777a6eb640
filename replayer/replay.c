#include "replayer/replay.h"

#include "replayer/trials.h"

#include <inttypes.h>
#include <string.h>

/* The devices that need a stand-in. If the program used none, its first one says where to go. */
static GArray *pairings_of(const struct cltape_outline *outline, GArray *ids)
{
    const struct cltape_recorded_device *devices = (void *)outline->devices->data;
    bool uses_any = false;
    for (guint i = 0; i < outline->devices->len; i++)
        uses_any |= devices[i].is_used;

    GArray *pairings = g_array_new(false, true, sizeof(struct cltape_pairing));
    for (guint i = 0; i < outline->devices->len; i++) {
        if (uses_any ? !devices[i].is_used : i > 0)
            continue;
        struct cltape_pairing pairing = {
            .recorded_platform = devices[i].platform,
            .platform_info = &devices[i].platform_info,
            .device_info = &devices[i].info,
        };
        g_array_append_val(pairings, pairing);
        g_array_append_val(ids, devices[i].id);
    }
    g_array_set_size(pairings, MAX(pairings->len, 1));
    g_array_set_size(ids, pairings->len);
    return pairings;
}

static char *describe(const struct cltape_value *device, const struct cltape_value *platform)
{
    return g_strdup_printf("%s (%s %s)", cltape_info_text(device, CL_DEVICE_NAME),
                           cltape_info_text(platform, CL_PLATFORM_NAME),
                           cltape_info_text(device, CL_DRIVER_VERSION));
}

static void name_devices(struct cltape_replay *replay, const struct cltape_playback *playback)
{
    for (size_t i = 0; i < playback->pairing_count; i++) {
        const struct cltape_pairing *pairing = &playback->pairings[i];
        char *chosen = describe(&pairing->device->device_info, &pairing->device->platform_info);
        g_ptr_array_add(replay->devices, chosen);
        if (pairing->is_identical || !pairing->device_info)
            continue;
        g_autofree char *recorded = describe(pairing->device_info, pairing->platform_info);
        cltape_remarks_add(&replay->findings.adaptations, "%s stands in for %s", chosen, recorded);
    }
}

static void note_trace(struct cltape_findings *findings, const struct cltape_outline *outline)
{
    for (guint i = 0; i < outline->gaps->len; i++)
        if (!strstr(findings->reason, outline->gaps->pdata[i]))
            cltape_remarks_add(&findings->notes, "cannot be replayed: %s",
                               (const char *)outline->gaps->pdata[i]);
    if (!outline->facts.complete)
        cltape_remarks_add(&findings->notes,
                           "the trace was cut short; it ends after %" PRIu64 " calls",
                           outline->calls);
}

struct cltape_replay *cltape_replay_run(const char *trace, struct cltape_survey *survey,
                                        const struct cltape_replay_options *options,
                                        struct cltape_error *error)
{
    g_autoptr(cltape_outline) outline = cltape_outline_create(trace, error);
    if (!outline)
        return NULL;
    g_autoptr(GArray) ids = g_array_new(false, true, sizeof(cltape_id));
    g_autoptr(GArray) pairings = pairings_of(outline, ids);
    struct cltape_job job = {trace, survey->target,
                             .playback = {.outline = outline,
                                          .pairings = (void *)pairings->data,
                                          .recorded_devices = (void *)ids->data,
                                          .pairing_count = pairings->len,
                                          .timeout = options->timeout}};

    g_autoptr(cltape_replay) replay = g_new0(struct cltape_replay, 1);
    replay->recorded_calls = outline->calls;
    replay->devices = g_ptr_array_new_with_free_func(g_free);
    struct cltape_error lack;
    if (!cltape_survey_choose(survey, job.playback.pairings, pairings->len, &lack))
        cltape_findings_refuse(&replay->findings, lack.message);
    else if (cltape_trials_hold(&job, &replay->findings, error))
        name_devices(replay, &job.playback);
    else
        return NULL;
    note_trace(&replay->findings, outline);
    return g_steal_pointer(&replay);
}

void cltape_replay_destroy(struct cltape_replay *replay)
{
    g_ptr_array_unref(replay->devices);
    g_free(replay);
}
