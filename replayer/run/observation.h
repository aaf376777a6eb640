/* One run with an observer, from the parent's side. */
#pragma once

#include "replayer/run/prepare.h"

/* A trace on a target. */
struct cltape_replay_setup {
    struct cltape_prescan *prescan;
    struct cltape_device_list *device_list;
    const struct cltape_replay_options *options;
};

typedef struct cltape_observation {
    struct cltape_production *production;
    struct cltape_worker *worker;    /* while it runs */
    struct cltape_findings findings; /* a match only says that it ran to its end */
    struct cltape_log *log;          /* NULL unless it has run */
    bool uses_uninitialised;         /* a kernel or a copy was given such memory */
    GHashTable *contents;            /* see cltape_observation_contents */
} cltape_observation;

/* Makes a run. Unless the task names a fill or is a profile, new objects get zeroes, so that runs
 * can be compared. A target that cannot run the trace shows in the findings. Returns NULL only if a
 * file cannot be read or written, or the system refuses a process. */
struct cltape_observation *cltape_observe(struct cltape_replay_setup setup, struct cltape_task task,
                                          struct cltape_error *error);

/* These are the two halves of cltape_observe, so that several runs can go on at once. */
struct cltape_observation *cltape_observation_start(struct cltape_replay_setup setup,
                                                    struct cltape_task task,
                                                    struct cltape_error *error);
bool cltape_observation_finish(struct cltape_observation *observation, struct cltape_error *error);

/* Ends the worker if it still runs. */
void cltape_observation_destroy(struct cltape_observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_observation, cltape_observation_destroy)

/* Returns the first device that it ran on, or NULL. */
const struct cltape_device *cltape_observation_device(const struct cltape_observation *observation);

/* What the next three return belongs to the observation. */

/* Returns its standard output, or NULL if that was too long to keep. */
GBytes *cltape_observation_printed(const struct cltape_observation *observation);

/* Returns an entry of its log; NULL if there is none, or if `observation` is NULL. */
GBytes *cltape_observation_entry(const struct cltape_observation *observation,
                                 enum cltape_log_kind kind, uint64_t key);

/* Returns the CONTENTS in its log, as a table from object ids to GBytes. */
GHashTable *cltape_observation_contents(struct cltape_observation *observation);

/* Returns an entry that is a cltape_outcome, made safe to read. Its verdict is MATCH if there is no
 * such entry. */
struct cltape_outcome cltape_observation_outcome(const struct cltape_observation *observation,
                                                 enum cltape_log_kind kind, uint64_t key);

/* Makes a run that times each kernel by the driver's profiling events, and returns an array of
 * cltape_kernel_time. If the run does not get to its end, that is empty and `*obstacle` says why;
 * free it. It fails like cltape_observe. */
GArray *cltape_profile_take(struct cltape_replay_setup setup, char **obstacle,
                            struct cltape_error *error);
