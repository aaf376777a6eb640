#include "replayer/run/observation.h"

struct cltape_observation *cltape_observation_start(struct cltape_replay_setup setup,
                                                    struct cltape_task task,
                                                    struct cltape_error *error)
{
    g_autoptr(cltape_observation) observation = g_new0(struct cltape_observation, 1);
    struct cltape_production *production = observation->production =
        cltape_production_create(setup.prescan, setup.device_list, setup.options, error);
    if (!production)
        return NULL;
    observation->findings = production->preparation;
    if (!production->is_cast)
        return g_steal_pointer(&observation);
    if (!task.fill && task.observer != CLTAPE_OBSERVE_PROFILE)
        task.fill = CLTAPE_FILL_ZERO;
    production->job.playback.task = task;
    observation->worker = cltape_attempt_start(&production->job, error);
    production->job.playback.task = (struct cltape_task){0};
    return observation->worker ? g_steal_pointer(&observation) : NULL;
}

bool cltape_observation_finish(struct cltape_observation *observation, struct cltape_error *error)
{
    if (!observation->worker)
        return true;
    g_autoptr(cltape_attempt) attempt = cltape_attempt_finish(
        &observation->production->job, g_steal_pointer(&observation->worker), error);
    if (!attempt)
        return false;
    observation->findings = attempt->findings;
    observation->uses_uninitialised = attempt->fills.uses_uninitialised;
    observation->log = g_steal_pointer(&attempt->log);
    return true;
}

struct cltape_observation *cltape_observe(struct cltape_replay_setup setup, struct cltape_task task,
                                          struct cltape_error *error)
{
    g_autoptr(cltape_observation) observation = cltape_observation_start(setup, task, error);
    return observation && cltape_observation_finish(observation, error)
               ? g_steal_pointer(&observation)
               : NULL;
}

void cltape_observation_destroy(struct cltape_observation *observation)
{
    cltape_worker_destroy(observation->worker);
    g_clear_pointer(&observation->contents, g_hash_table_unref);
    cltape_log_unref(observation->log);
    g_clear_pointer(&observation->production, cltape_production_destroy);
    g_free(observation);
}

const struct cltape_device *cltape_observation_device(const struct cltape_observation *observation)
{
    const struct cltape_production *production = observation->production;
    return production->is_cast ? production->job.playback.plan.pairings[0].device : NULL;
}

GBytes *cltape_observation_printed(const struct cltape_observation *observation)
{
    return observation->production->job.printed;
}

GBytes *cltape_observation_entry(const struct cltape_observation *observation,
                                 enum cltape_log_kind kind, uint64_t key)
{
    return observation ? cltape_log_find(observation->log, kind, key) : NULL;
}

GHashTable *cltape_observation_contents(struct cltape_observation *observation)
{
    if (observation->contents)
        return observation->contents;
    observation->contents = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < cltape_log_count(observation->log, CLTAPE_LOG_CONTENTS); i++) {
        struct cltape_log_entry entry = cltape_log_at(observation->log, CLTAPE_LOG_CONTENTS, i);
        g_hash_table_insert(observation->contents, cltape_pointer(entry.key), entry.bytes);
    }
    return observation->contents;
}

struct cltape_outcome cltape_observation_outcome(const struct cltape_observation *observation,
                                                 enum cltape_log_kind kind, uint64_t key)
{
    struct cltape_outcome outcome;
    if (!cltape_log_copy(observation->log, kind, key, &outcome, sizeof outcome))
        return (struct cltape_outcome){.verdict = CLTAPE_VERDICT_MATCH};
    outcome.verdict = CLTAPE_VERDICT_MISMATCH;
    outcome.doubt[sizeof outcome.doubt - 1] = '\0';
    cltape_difference_sanitise(&outcome.difference);
    return outcome;
}

GArray *cltape_profile_take(struct cltape_replay_setup setup, char **obstacle,
                            struct cltape_error *error)
{
    g_autoptr(cltape_observation) run =
        cltape_observe(setup, (struct cltape_task){.observer = CLTAPE_OBSERVE_PROFILE}, error);
    if (!run)
        return NULL;
    GArray *profile = g_array_new(false, false, sizeof(struct cltape_kernel_time));
    *obstacle = run->findings.verdict == CLTAPE_VERDICT_MATCH
                    ? NULL
                    : cltape_findings_explain(&run->findings);
    struct cltape_kernel_time time;
    while (!*obstacle &&
           cltape_log_copy(run->log, CLTAPE_LOG_KERNEL_TIME, profile->len, &time, sizeof time)) {
        time.kernel[sizeof time.kernel - 1] = '\0';
        g_array_append_val(profile, time);
    }
    return profile;
}
