#include "replayer/run/prepare.h"

#include "replayer/plan/replacements.h"
#include "replayer/run/rebuilt_binaries.h"

struct cltape_production *cltape_production_create(struct cltape_prescan *prescan,
                                                   struct cltape_device_list *device_list,
                                                   const struct cltape_replay_options *options,
                                                   struct cltape_error *error)
{
    g_autoptr(GHashTable) replacements =
        cltape_replacements_create(&prescan->program_table, options->replacements, error);
    if (!replacements)
        return NULL;
    g_autoptr(cltape_production) production = g_new0(struct cltape_production, 1);
    struct cltape_error lack;
    production->cast = cltape_device_map_create(prescan, options);
    production->is_cast = cltape_device_map_choose(production->cast, device_list, &lack);
    if (!production->is_cast) {
        cltape_findings_refuse(&production->preparation, lack.message);
        return g_steal_pointer(&production);
    }
    struct cltape_job *job = &production->job;
    *job = (struct cltape_job){prescan->path, device_list->target,
                               .playback.plan = cltape_device_map_plan(production->cast)};
    job->playback.plan.replacements = g_steal_pointer(&replacements);
    cltape_replacements_add_unused(&job->playback.plan);
    if (options->programs_from && !cltape_loans_arrange(job, prescan, &production->preparation,
                                                        &production->rebuild_failure, error))
        return NULL;
    job->playback.plan.rebuild_failure = production->rebuild_failure;
    return g_steal_pointer(&production);
}

void cltape_production_destroy(struct cltape_production *production)
{
    g_clear_pointer(&production->job.playback.plan.replacements, g_hash_table_unref);
    g_bytes_unref(production->job.printed);
    cltape_log_unref(production->job.log);
    cltape_device_map_destroy(production->cast);
    g_free(production->rebuild_failure);
    g_free(production);
}
