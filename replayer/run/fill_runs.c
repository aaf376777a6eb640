#include "replayer/run/fill_runs.h"

#include <string.h>

void cltape_fill_runs_release(struct cltape_fill_runs *runs)
{
    for (size_t i = 0; i < CLTAPE_LOG_COUNT; i++)
        g_clear_pointer(&runs->logs[i], fclose);
}

static bool renew(struct cltape_fill_runs *runs, enum cltape_fill_log log)
{
    g_clear_pointer(&runs->logs[log], fclose);
    return (runs->logs[log] = cltape_attempt_log(runs->error)) != NULL;
}

static bool renew_logs(struct cltape_fill_runs *runs, const struct cltape_fill_plan *plan)
{
    switch (plan->stage) {
    case CLTAPE_STAGE_PLAIN:
        return renew(runs, CLTAPE_LOG_PLAIN);
    case CLTAPE_STAGE_LOG:
        return plan->fill == CLTAPE_FILL_HUGE
                   ? renew(runs, CLTAPE_LOG_HUGE) && renew(runs, CLTAPE_LOG_HUGE_TOLERATED)
                   : renew(runs, CLTAPE_LOG_NOISE) && renew(runs, CLTAPE_LOG_NOISE_TOLERATED);
    case CLTAPE_STAGE_JUDGE:
        return renew(runs, CLTAPE_LOG_CLAIMS);
    case CLTAPE_STAGE_WITNESS:
        return renew(runs, CLTAPE_LOG_REFUTED);
    default:
        return true;
    }
}

struct cltape_attempt *cltape_fill_run(struct cltape_fill_runs *runs, struct cltape_fill_plan plan)
{
    if (!renew_logs(runs, &plan))
        return NULL;
    memcpy(plan.logs, runs->logs, sizeof plan.logs);
    runs->job->playback.task.fill_plan = plan;
    struct cltape_attempt *attempt = cltape_attempt_make(runs->job, runs->error);
    runs->job->playback.task.fill_plan = (struct cltape_fill_plan){0};
    return attempt;
}

struct cltape_attempt *cltape_fill_probe(struct cltape_fill_runs *runs, enum cltape_fill fill,
                                         uint64_t position, uint64_t filled_objects)
{
    return cltape_fill_run(runs, (struct cltape_fill_plan){.stage = CLTAPE_STAGE_PROBE,
                                                           .fill = fill,
                                                           .filled_objects = filled_objects,
                                                           .watched = position,
                                                           .ends_at_watched = true});
}
