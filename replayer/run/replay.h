/* What `cltape replay` does: plans a trace on a target, makes as many runs as the verdict takes,
 * and says how they compare with the recording. */
#pragma once

#include "replayer/plan/plan.h"
#include "replayer/result/findings.h"
#include "replayer/result/log.h"

struct cltape_replay {
    struct cltape_findings findings; /* with a verdict */
    uint64_t recorded_calls;
    bool is_complete; /* the trace was not cut short */
    unsigned runs, matching_runs;
    const struct cltape_device *device; /* the first that it ran on, or NULL */
    GPtrArray *devices;                 /* all of them, as titles */
    char *fallback;                     /* its title, or NULL */
    GPtrArray *rules;                   /* those that were used */
    GArray *results;                    /* cltape_call_result by call number, if they are kept */
    struct cltape_log *log; /* of the run that gave the findings, if mismatch data is kept */
};

/* Whatever the target does or lacks shows in the findings. It returns NULL only for a bad option,
 * if a file cannot be read or written, or if the system refuses a process. */
struct cltape_replay *cltape_replay_run(struct cltape_replay_setup setup,
                                        struct cltape_error *error);
void cltape_replay_destroy(struct cltape_replay *replay);

typedef struct cltape_replay cltape_replay;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_replay, cltape_replay_destroy)

/* Says why a rule that the user gave had no effect. Without that, a mistake in a rule would look
 * like a workaround that does not help. */
/* After a replay, adds the reasons to its notes. `used` holds the rules that did something. */
void cltape_rules_note_unused(const struct cltape_plan *plan, GPtrArray *used,
                              struct cltape_remarks *notes);

/* Returns a sentence on the first ignored kernel that the trace does not have, or NULL. Free it. */
char *cltape_ignored_kernels_check(const struct cltape_replay_options *options,
                                   const struct cltape_prescan *prescan);
