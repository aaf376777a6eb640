#include "replayer/run/observation.h"

#include "replayer/inspection/inspection.h"

struct cltape_run *cltape_observe_start(struct cltape_plan *plan, struct cltape_task task,
                                        struct cltape_error *error)
{
    bool is_profile = task.observer == CLTAPE_OBSERVE_PROFILE;
    if (!task.fill && !is_profile)
        task.fill = CLTAPE_FILL_ZERO;
    return plan && (is_profile || cltape_plan_inspect(plan, error))
               ? cltape_run_start(plan, &task, error)
               : NULL;
}

struct cltape_run *cltape_observe(struct cltape_plan *plan, struct cltape_task task,
                                  struct cltape_error *error)
{
    g_autoptr(cltape_run) run = cltape_observe_start(plan, task, error);
    return run && cltape_run_finish(run, error) ? g_steal_pointer(&run) : NULL;
}

GBytes *cltape_run_entry(const struct cltape_run *run, enum cltape_log_kind kind, uint64_t key)
{
    return run ? cltape_log_find(run->log, kind, key) : NULL;
}

GHashTable *cltape_run_contents(struct cltape_run *run)
{
    if (run->contents)
        return run->contents;
    run->contents = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < cltape_log_count(run->log, CLTAPE_LOG_CONTENTS); i++) {
        struct cltape_log_entry entry = cltape_log_at(run->log, CLTAPE_LOG_CONTENTS, i);
        g_hash_table_insert(run->contents, cltape_pointer(entry.key), entry.bytes);
    }
    return run->contents;
}

struct cltape_outcome cltape_run_outcome(const struct cltape_run *run, enum cltape_log_kind kind,
                                         uint64_t key)
{
    struct cltape_outcome outcome;
    if (!cltape_log_copy(run->log, kind, key, &outcome, sizeof outcome))
        return (struct cltape_outcome){.verdict = CLTAPE_VERDICT_MATCH};
    outcome.verdict = CLTAPE_VERDICT_MISMATCH;
    outcome.doubt[sizeof outcome.doubt - 1] = '\0';
    cltape_difference_sanitise(&outcome.difference);
    return outcome;
}

GArray *cltape_profile_take(struct cltape_plan *plan, char **obstacle, struct cltape_error *error)
{
    g_autoptr(cltape_run) run =
        cltape_observe(plan, (struct cltape_task){.observer = CLTAPE_OBSERVE_PROFILE}, error);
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
