/* One observed replay, from the parent's side. */
#pragma once

#include "replayer/result/log.h"
#include "replayer/run/prepare.h"

/* A trace on a target. */
struct cltape_replay_setup {
    struct cltape_prescan *prescan;
    struct cltape_device_list *device_list;
    const struct cltape_replay_options *options;
};

typedef struct cltape_observation {
    struct cltape_production *production;
    struct cltape_deposits *deposits;
    struct cltape_worker *worker;    /* while it runs */
    struct cltape_findings findings; /* a match only says that it ran to its end */
    bool has_exposed_fresh_memory;   /* to a kernel or a copy */
} cltape_observation;

/* The observer is needed only until this returns. A failure is bad input. */
struct cltape_observation *cltape_observation_start(struct cltape_replay_setup setup,
                                                    struct cltape_observer *observer,
                                                    struct cltape_error *error);
bool cltape_observation_finish(struct cltape_observation *observation, struct cltape_error *error);

/* Both of these. */
struct cltape_observation *cltape_observe(struct cltape_replay_setup setup,
                                          struct cltape_observer *observer,
                                          struct cltape_error *error);

/* Ends the worker if it still runs. */
void cltape_observation_destroy(struct cltape_observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_observation, cltape_observation_destroy)

/* The first device that it ran on, or NULL. */
const struct cltape_device *cltape_observation_device(const struct cltape_observation *observation);

/* Its standard output, for cltape_printed_compare. It lasts as long as the observation. */
GBytes *cltape_observation_printed(const struct cltape_observation *observation);

/* NULL if there is none, or no observation. It lasts as long as the observation. */
GBytes *cltape_observation_deposit(const struct cltape_observation *observation,
                                   enum cltape_deposit_kind kind, uint64_t key);

/* A deposit that is a deviation. Its verdict is MATCH if there is none. */
struct cltape_deviation cltape_observation_deviation(const struct cltape_observation *observation,
                                                     enum cltape_deposit_kind kind, uint64_t key);
