#include "replayer/run/replay.h"

#include "common/output.h"
#include "replayer/run/confirmation.h"
#include "replayer/targets/environment.h"

#include <inttypes.h>
#include <string.h>

static char *title_of(const struct cltape_pairing *pairing)
{
    return cltape_device_title(&pairing->device->device_info, &pairing->device->platform_info);
}

static void name_devices(struct cltape_replay *replay, const struct cltape_plan *plan)
{
    replay->device = plan->pairings[0].device;
    for (size_t i = 0; i < plan->pairing_count; i++)
        g_ptr_array_add(replay->devices, title_of(&plan->pairings[i]));
    if (plan->fallback)
        replay->fallback = title_of(plan->fallback);
    else if (plan->options->fallback)
        cltape_remarks_add(&replay->findings.notes,
                           "--fallback is not used: no rule for this device names a kernel for it");
}

/* A setting that is missing here can look just like a fault of the driver's. */
static void note_settings(struct cltape_findings *findings, const struct cltape_plan *plan)
{
    const struct cltape_pairing *pairing = &plan->pairings[0];
    if (findings->verdict == CLTAPE_VERDICT_MATCH || findings->verdict == CLTAPE_VERDICT_RUNNABLE)
        return;
    const char *origin = plan->prescan->blessing.is_present ? "the blessing" : "the recording";
    g_autoptr(GPtrArray) sentences =
        cltape_settings_differences(pairing->device, pairing->reference_platform_info, origin);
    for (guint i = 0; i < sentences->len; i++)
        cltape_remarks_add(&findings->notes, "%s", (const char *)sentences->pdata[i]);
    if (pairing->is_reference && !pairing->is_reference_build)
        cltape_remarks_add(&findings->notes,
                           "the driver has the version of %s's, but it is another build", origin);
}

static void note_trace(struct cltape_findings *findings, const struct cltape_prescan *prescan)
{
    for (guint i = 0; i < prescan->gaps->len; i++)
        if (!strstr(findings->reason, prescan->gaps->pdata[i]))
            cltape_remarks_add(&findings->notes, "cannot be replayed: %s",
                               (const char *)prescan->gaps->pdata[i]);
    if (findings->verdict == CLTAPE_VERDICT_MATCH && findings->launches &&
        !findings->launch_results_checked)
        cltape_remarks_add(&findings->notes,
                           "no kernel's result was read back, so none was compared; "
                           "cltape bless makes a trace that holds them");
    if (!prescan->facts.complete)
        cltape_remarks_add(&findings->notes,
                           "the trace is incomplete: it was cut short after %" PRIu64 " calls",
                           prescan->calls);
}

char *cltape_ignored_kernels_check(const struct cltape_replay_options *options,
                                   const struct cltape_prescan *prescan)
{
    const char *const *kernels = (const char *const *)prescan->program_table.kernels->pdata;
    for (char **name = options->ignored_kernels; name && *name; name++)
        if (!g_strv_contains(kernels, *name))
            return g_strdup_printf("the trace has no kernel '%s' to ignore; 'cltape query TRACE "
                                   "\"SELECT DISTINCT name FROM kernels\"' lists its kernels",
                                   *name);
    return NULL;
}

/* Among many traces, most lack a given kernel. So a name is in doubt only where a replay fails. */
static void note_unknown_kernel(struct cltape_findings *findings, struct cltape_replay_setup setup)
{
    g_autofree char *unknown = cltape_ignored_kernels_check(setup.options, setup.prescan);
    if (unknown && findings->verdict != CLTAPE_VERDICT_MATCH)
        cltape_remarks_add(&findings->notes, "%s", unknown);
}

/* Adds what was adapted and noted while the plan was made. */
static void add_planning(struct cltape_replay *replay, const struct cltape_findings *before,
                         const GPtrArray *rules)
{
    struct cltape_findings *findings = &replay->findings;
    for (uint32_t i = 0; i < before->adaptations.count; i++)
        cltape_remarks_add(&findings->adaptations, "%s", before->adaptations.lines[i].text);
    for (uint32_t i = 0; i < before->notes.count; i++)
        if (!strstr(findings->reason, before->notes.lines[i].text))
            cltape_remarks_add(&findings->notes, "%s", before->notes.lines[i].text);
    for (guint i = 0; rules && i < MIN(rules->len, CLTAPE_MOST_RULES); i++)
        if (findings->fired_rules[i] || before->fired_rules[i])
            g_ptr_array_add(replay->rules, rules->pdata[i]);
}

/* The findings are those of the first run that did not match. */
static bool repeat(struct cltape_plan *plan, struct cltape_task *task, struct cltape_replay *replay,
                   struct cltape_error *error)
{
    g_auto(cltape_witnesses) witnesses = {.plan = plan};
    const struct cltape_replay_options *options = plan->options;
    struct cltape_findings *shown = &replay->findings;
    bool varies = false;
    do {
        g_autoptr(cltape_run) run =
            cltape_replay_confirmed(plan, task, &replay->results, &witnesses, error);
        if (!run)
            return false;
        const struct cltape_findings *latest = &run->findings;
        varies |= replay->runs && !cltape_findings_agree(shown, latest);
        replay->matching_runs += latest->verdict == CLTAPE_VERDICT_MATCH;
        if (replay->runs &&
            (shown->verdict != CLTAPE_VERDICT_MATCH || latest->verdict == CLTAPE_VERDICT_MATCH))
            continue;
        *shown = *latest;
        cltape_log_unref(replay->log);
        replay->log = options->keeps_mismatch_data ? g_steal_pointer(&run->log) : NULL;
    } while (++replay->runs < options->repeat && !options->only_checks &&
             shown->verdict != CLTAPE_VERDICT_UNSUPPORTED);
    if (varies && shown->verdict != CLTAPE_VERDICT_UNSUPPORTED)
        shown->verdict = CLTAPE_VERDICT_UNSTABLE;
    return true;
}

static bool judge(struct cltape_plan *plan, struct cltape_replay *replay,
                  struct cltape_error *error)
{
    const struct cltape_replay_options *options = plan->options;
    const char *dump_folder = options->only_checks ? NULL : options->dump_folder;
    g_autoptr(cltape_cleaner) dumps =
        dump_folder ? cltape_output_folder_begin(dump_folder, error) : NULL;
    if (dump_folder && !dumps)
        return false;
    struct cltape_task task = {.keeps_results = options->keeps_results && !options->only_checks,
                               .dump_folder = dumps ? dumps->path : NULL};
    bool is_done = repeat(plan, &task, replay, error);
    if ((dumps && !cltape_output_folder_commit(dumps, dump_folder, error)) || !is_done)
        return false;
    name_devices(replay, plan);
    note_settings(&replay->findings, plan);
    add_planning(replay, plan->findings, options->rules);
    cltape_rules_note_unused(plan, replay->rules, &replay->findings.notes);
    return true;
}

static void refuse_sources(struct cltape_replay *replay, const struct cltape_plan *plan)
{
    cltape_findings_refuse(&replay->findings, plan->options->sources->obstacle);
    replay->findings.has_begun = true;
    name_devices(replay, plan);
}

struct cltape_replay *cltape_replay_run(struct cltape_replay_setup setup,
                                        struct cltape_error *error)
{
    g_autoptr(cltape_plan) plan = cltape_plan_prepare(setup, error);
    if (!plan)
        return NULL;
    g_autoptr(cltape_replay) replay = g_new0(struct cltape_replay, 1);
    replay->recorded_calls = setup.prescan->calls;
    replay->is_complete = setup.prescan->facts.complete;
    replay->devices = g_ptr_array_new_with_free_func(g_free);
    replay->rules = g_ptr_array_new();
    const struct cltape_source_changes *sources = setup.options->sources;
    if (!plan->pairing_count)
        replay->findings = *plan->findings;
    else if (sources && sources->obstacle)
        refuse_sources(replay, plan);
    else if (!judge(plan, replay, error))
        return NULL;
    if (setup.options->keeps_results && !replay->results)
        replay->results = g_array_new(false, false, sizeof(struct cltape_call_result));
    note_trace(&replay->findings, setup.prescan);
    note_unknown_kernel(&replay->findings, setup);
    g_autoptr(GPtrArray) lines = cltape_source_changes_describe(sources);
    for (guint i = 0; i < lines->len; i++)
        cltape_remarks_add(&replay->findings.notes, "%s", (const char *)lines->pdata[i]);
    return g_steal_pointer(&replay);
}

void cltape_replay_destroy(struct cltape_replay *replay)
{
    g_ptr_array_unref(replay->devices);
    g_ptr_array_unref(replay->rules);
    g_clear_pointer(&replay->results, g_array_unref);
    cltape_log_unref(replay->log);
    g_free(replay->fallback);
    g_free(replay);
}
