/* The state of a replay, and how its parts report. The first verdict stands and ends the replay. */
#pragma once

#include "replayer/engine/core/objects.h"
#include "replayer/engine/memory/addresses.h"
#include "replayer/engine/playback.h"

struct cltape_engine {
    const struct cltape_playback *playback;
    const struct cltape_plan *plan;
    const struct cltape_task *task;
    const struct cltape_replay_options *options;
    const cl_icd_dispatch *cl;
    struct cltape_findings *findings; /* the setup's, and past the verdict a copy */
    struct cltape_error *trouble;
    uint64_t position; /* of the current record, from 1 */
    uint64_t time_ns;  /* of the current record */
    struct cltape_site site;
    char *why_inconclusive;           /* why a difference would prove nothing */
    struct cltape_observer *observer; /* or NULL */

    /* objects.c */
    GHashTable *objects;
    guint next_late_use;
    uint64_t live_mems;
    bool has_freed_mem;

    /* calls.c and invocation.c */
    GPtrArray *open_calls, *spare_invocations;

    /* adapt/ */
    struct cltape_route *routes; /* for each pairing and function */
    GHashTable *shadows;         /* by handle */
    struct cltape_fallback_programs *fallback_programs;
    GHashTable *launch_counts; /* by rule */
    bool is_tolerant;          /* results may be rounded differently */
    bool needs_plain_commands, has_merged_devices;

    /* queues.c, flights.c and kernels.c */
    GArray *uses;
    GPtrArray *busy_queues;
    uint64_t commands; /* how many have been enqueued */
    uint64_t gates;    /* user events and semaphores that hold a command back */
    bool has_failed_event;
    const char *pending_launch_names[CLTAPE_MOST_PENDING_LAUNCHES];

    /* transfers.c, sources.c, effects.c and allocations.c */
    struct cltape_addresses addresses;
    struct cltape_storage host;   /* all memory outside allocations, by recorded address */
    struct cltape_extents lent;   /* host memory that mem objects have used as their own */
    struct cltape_ranges sources; /* host memory that commands were given to read */
    GHashTable *transfers;        /* by ticket */
    GArray *sites;                /* of the latest tickets */
    GQueue gated_copies, gated_frees;

    /* programs.c, builds.c and includes.c */
    GHashTable *only_programs; /* if not NULL, nothing is done but building these */
    GArray *build_checks;
    struct cltape_include_folder *includes;

    /* fills.c and dump.c */
    struct cltape_fill_state fills;
    uint64_t dumped_outputs;
};

static inline struct cltape_site cltape_site_of(const struct cltape_call *call)
{
    return (struct cltape_site){call->number, call->function};
}

static inline bool cltape_engine_is_going(const struct cltape_engine *engine)
{
    return engine->findings->verdict == CLTAPE_VERDICT_NONE && !engine->trouble->message[0];
}

/* Says where a crash or hang from now on belongs, and restarts the clock. */
void cltape_engine_restart_clock(struct cltape_engine *engine, struct cltape_site site,
                                 uint64_t recorded_ns);

/* Ends the replay with a difference, unless it is observed. `details` may have the kernel, the
 * object and the values. */
void cltape_engine_differ(struct cltape_engine *engine, struct cltape_site site,
                          const struct cltape_difference *details, const char *format, ...)
    CLTAPE_PRINTF(4, 5);

/* Ends the replay as unsupported, at the current call. Gives false. */
bool cltape_engine_refuse(struct cltape_engine *engine, const char *format, ...)
    CLTAPE_PRINTF(2, 3);

/* From here on a difference is `unsupported`, for this reason. */
void cltape_engine_make_inconclusive(struct cltape_engine *engine, const char *reason);

void cltape_engine_note_uninitialised(struct cltape_engine *engine, struct cltape_site site,
                                      cltape_id object, uint64_t bytes);
void cltape_engine_note_wrong_data(const struct cltape_engine *engine, struct cltape_site site);

/* Does nothing unless the results of calls are kept. */
void cltape_engine_note_result(const struct cltape_engine *engine, uint64_t call,
                               enum cltape_progress progress, cl_int status);

/* Lets a replay that has ended go on, if its results or outputs are wanted. The verdict stands. */
void cltape_engine_go_on(struct cltape_engine *engine);

static inline bool cltape_engine_is_past_verdict(const struct cltape_engine *engine)
{
    return engine->findings != engine->playback->findings;
}
