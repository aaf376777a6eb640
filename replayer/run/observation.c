#include "replayer/run/observation.h"

#include "replayer/engine/core/engine.h"

enum {
    MOST_DEVIATIONS = 10000
};

static void deposit_deviation(struct cltape_engine *engine,
                              const struct cltape_deviation *deviation)
{
    static uint64_t wrong_outputs, others;
    if (deviation->difference.is_data && !wrong_outputs++)
        cltape_deposit(engine, CLTAPE_DEPOSIT_WRONG_OUTPUT, 0, deviation, sizeof *deviation);
    else if (!deviation->difference.is_data && others++ < MOST_DEVIATIONS)
        cltape_deposit(engine, CLTAPE_DEPOSIT_DEVIATION, deviation->difference.call, deviation,
                       sizeof *deviation);
    else if (!deviation->difference.is_data)
        cltape_engine_refuse(engine, "%d calls have not gone as recorded", MOST_DEVIATIONS);
}

struct cltape_observation *cltape_observation_start(struct cltape_replay_setup setup,
                                                    struct cltape_observer *observer,
                                                    struct cltape_error *error)
{
    g_autoptr(cltape_observation) observation = g_new0(struct cltape_observation, 1);
    struct cltape_production *production = observation->production =
        cltape_production_create(setup.prescan, setup.device_list, setup.options, error);
    observation->deposits = production ? cltape_deposits_create(error) : NULL;
    if (!observation->deposits)
        return NULL;
    observation->findings = production->preparation;
    observer->differ = deposit_deviation;
    observer->deposits = observation->deposits;
    production->job.playback.task.observer = observer;
    observation->worker =
        production->is_cast ? cltape_attempt_start(&production->job, error) : NULL;
    production->job.playback.task.observer = NULL;
    return observation->worker || !production->is_cast ? g_steal_pointer(&observation) : NULL;
}

bool cltape_observation_finish(struct cltape_observation *observation, struct cltape_error *error)
{
    if (!observation->worker)
        return true;
    g_autofree struct cltape_attempt *attempt = cltape_attempt_finish(
        &observation->production->job, g_steal_pointer(&observation->worker), error);
    if (!attempt)
        return false;
    observation->findings = attempt->findings;
    observation->has_exposed_fresh_memory = attempt->evidence.has_exposed;
    return cltape_deposits_collect(observation->deposits, error);
}

struct cltape_observation *cltape_observe(struct cltape_replay_setup setup,
                                          struct cltape_observer *observer,
                                          struct cltape_error *error)
{
    g_autoptr(cltape_observation) observation = cltape_observation_start(setup, observer, error);
    return observation && cltape_observation_finish(observation, error)
               ? g_steal_pointer(&observation)
               : NULL;
}

void cltape_observation_destroy(struct cltape_observation *observation)
{
    cltape_worker_destroy(observation->worker);
    g_clear_pointer(&observation->deposits, cltape_deposits_destroy);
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

GBytes *cltape_observation_deposit(const struct cltape_observation *observation,
                                   enum cltape_deposit_kind kind, uint64_t key)
{
    return observation ? g_hash_table_lookup(cltape_deposits_of(observation->deposits, kind),
                                             cltape_pointer(key))
                       : NULL;
}

struct cltape_deviation cltape_observation_deviation(const struct cltape_observation *observation,
                                                     enum cltape_deposit_kind kind, uint64_t key)
{
    struct cltape_deviation deviation;
    if (!cltape_deposits_take(observation->deposits, kind, key, &deviation, sizeof deviation))
        return (struct cltape_deviation){.verdict = CLTAPE_VERDICT_MATCH};
    deviation.verdict = CLTAPE_VERDICT_MISMATCH;
    deviation.doubt[sizeof deviation.doubt - 1] = '\0';
    cltape_difference_sanitise(&deviation.difference);
    return deviation;
}
