#include "replayer/production.h"

#include "replayer/substitutes/loans.h"
#include "replayer/substitutes/replacements.h"

struct cltape_production *cltape_production_create(struct cltape_outline *outline,
                                                   struct cltape_survey *survey,
                                                   const struct cltape_replay_options *options,
                                                   struct cltape_error *error)
{
    g_autoptr(GHashTable) replacements =
        cltape_replacements_create(&outline->catalogue, options->replacements, error);
    if (!replacements)
        return NULL;
    g_autoptr(cltape_production) production = g_new0(struct cltape_production, 1);
    struct cltape_error lack;
    production->cast = cltape_cast_create(outline, options);
    production->is_cast = cltape_cast_choose(production->cast, survey, &lack);
    if (!production->is_cast) {
        cltape_findings_refuse(&production->preparation, lack.message);
        return g_steal_pointer(&production);
    }
    struct cltape_job *job = &production->job;
    *job = (struct cltape_job){outline->path, survey->target,
                               .playback = cltape_cast_playback(production->cast)};
    job->playback.replacements = g_steal_pointer(&replacements);
    cltape_replacements_add_unused(&job->playback);
    if (options->programs_from && !cltape_loans_arrange(job, outline, &production->preparation,
                                                        &production->loan_failure, error))
        return NULL;
    job->playback.loan_failure = production->loan_failure;
    return g_steal_pointer(&production);
}

void cltape_production_destroy(struct cltape_production *production)
{
    g_clear_pointer(&production->job.playback.replacements, g_hash_table_unref);
    g_bytes_unref(production->job.printed);
    cltape_cast_destroy(production->cast);
    g_free(production->loan_failure);
    g_free(production);
}
