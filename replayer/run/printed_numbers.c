#include "replayer/run/printed_numbers.h"

#include "model/programs/facts.h"
#include "replayer/inspection/inspection.h"
#include "replayer/run/observation.h"

enum {
    SEEDS = 8
};

/* Returns why some launched program gets no noise, or NULL. */
static const char *why_not_varied(const struct cltape_plan *plan)
{
    g_autoptr(GPtrArray) programs = cltape_program_table_list(&plan->prescan->program_table);
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *program = programs->pdata[i];
        const char *why = program->facts ? program->facts->why_not_varied : program->why_no_facts;
        if (why && program->needed_from != UINT64_MAX)
            return why;
    }
    return NULL;
}

/* These two return what kept them from it, or NULL. Free it. */
static char *add_text(struct cltape_plan *plan, uint32_t variation)
{
    struct cltape_error error;
    struct cltape_task task = {.observer = CLTAPE_OBSERVE_OUTCOMES,
                               .skips_idle_programs = true,
                               .is_varied = true,
                               .variation = variation,
                               .purpose = "measuring how far rounding carries"};
    g_autoptr(cltape_run) run = cltape_observe(plan, task, &error);
    if (!run)
        return g_strdup(error.message);
    if (run->findings.verdict != CLTAPE_VERDICT_MATCH)
        return cltape_findings_explain(&run->findings);
    if (!run->printed)
        return g_strdup("the kernels print too much");
    g_ptr_array_add(plan->varied_texts.texts, g_bytes_ref(run->printed));
    return NULL;
}

/* The other text may be a witness's, which may only estimate native roots. */
static char *gather_texts(struct cltape_plan *plan)
{
    const uint32_t flags = CLTAPE_VARY_ROUNDING | CLTAPE_VARY_PRECISION | CLTAPE_VARY_ESTIMATES;
    struct cltape_error error;
    plan->varied_texts.texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!cltape_plan_inspect(plan, &error))
        return g_strdup(error.message);
    char *obstacle = why_not_varied(plan) ? g_strdup(why_not_varied(plan)) : add_text(plan, 0);
    for (uint32_t seed = 0; !obstacle && seed < SEEDS; seed++)
        obstacle = add_text(plan, flags | seed << CLTAPE_VARIATION_SEED_SHIFT);
    return obstacle;
}

static bool differs_only_in_reals(struct cltape_printed_pair pair,
                                  const struct cltape_printer *printer)
{
    struct cltape_difference difference;
    pair.ignores_reals = true;
    return cltape_printed_compare(&pair, printer, &difference) == CLTAPE_VERDICT_MATCH;
}

enum cltape_verdict cltape_printed_compare_measuring(struct cltape_plan *plan,
                                                     struct cltape_printed_pair pair,
                                                     const struct cltape_printer *printer,
                                                     struct cltape_difference *difference)
{
    enum cltape_verdict verdict = cltape_printed_compare(&pair, printer, difference);
    if (verdict == CLTAPE_VERDICT_MATCH || !pair.tolerance || pair.tolerance->is_given ||
        !differs_only_in_reals(pair, printer))
        return verdict;
    if (!plan->varied_texts.texts)
        plan->varied_texts.obstacle = gather_texts(plan);
    if (plan->varied_texts.obstacle) {
        g_snprintf(difference->message, sizeof difference->message,
                   "the kernels print other real numbers, and how far rounding moves those cannot "
                   "be measured: %s",
                   plan->varied_texts.obstacle);
        return CLTAPE_VERDICT_UNSUPPORTED;
    }
    pair.varied = plan->varied_texts.texts;
    return cltape_printed_compare(&pair, printer, difference);
}
