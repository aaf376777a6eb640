/* How the user wants a trace replayed. A zeroed one is the default, without any quirk rule. */
#pragma once

#include "replayer/compare/tolerance.h"
#include "replayer/plan/source_changes.h"
#include "replayer/targets/device_list.h"

struct cltape_replay_options {
    double timeout; /* seconds for each call; 0 derives a limit from how long it took before */
    unsigned repeat;
    bool only_checks;
    struct cltape_tolerance tolerance;
    double measuring_deadline; /* by cltape_events_now: what is open then is not judged; or 0 */
    bool doubts_recording;     /* wrong data is reported with the target's as the expected one */
    char **ignored_kernels; /* whose results, and all that follows from them, may differ; or NULL */

    bool is_unconfined; /* --no-sandbox */
    bool is_strict;
    bool may_change_local_size;
    const GPtrArray *rules;
    struct cltape_device_list *fallback;
    const char *programs_from;
    char **witnesses; /* targets, as typed; or NULL */

    const char *build_options;
    char **replacements;                         /* PROGRAM=FILE */
    const struct cltape_source_changes *sources; /* for this trace; or NULL */
    const char *dump_folder;
    const char *facts_cache;  /* a folder for facts that are not worth keeping; or NULL */
    bool keeps_mismatch_data; /* the wrong output is logged, for a report */
    bool keeps_results;       /* of every call, going on past the verdict */

    bool is_quiet;                           /* what drivers and kernels print is not shown */
    void (*show_progress)(const char *text); /* is called each second of a run; or NULL */
};

/* Whether the user has programs built otherwise than they were recorded. */
static inline bool cltape_options_change_code(const struct cltape_replay_options *options)
{
    return options->build_options || options->replacements ||
           cltape_sources_have_changed(options->sources);
}

/* Adds the names in a list, between commas or spaces and perhaps in quotes, to those of
 * `ignored_kernels`. Returns false if it holds none. */
bool cltape_kernel_names_add(char ***names, const char *list);

/* This is enough for a cold compiler on a machine that is much slower than the recorded one. */
#define CLTAPE_USUAL_SECONDS 300.0

/* Returns after how many seconds something that took `recorded_ns` counts as hung. */
static inline double cltape_time_limit(const struct cltape_replay_options *options,
                                       double least_seconds, uint64_t recorded_ns)
{
    const double slowdown = 10;
    return options->timeout > 0 ? options->timeout
                                : least_seconds + slowdown * (double)recorded_ns * 1e-9;
}
