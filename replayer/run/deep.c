#include "replayer/run/deep.h"

#include <inttypes.h>

const enum cltape_fill cltape_mask_fills[CLTAPE_MASK_FILL_COUNT] = {
    CLTAPE_FILL_ZERO, CLTAPE_FILL_HUGE, CLTAPE_FILL_NOISE};

static bool log_masks(struct cltape_log *const *results, int masks, struct cltape_error *error)
{
    for (size_t i = 0; i < cltape_log_count(results[0], CLTAPE_LOG_DEEP_RESULT); i++) {
        uint64_t key = cltape_log_at(results[0], CLTAPE_LOG_DEEP_RESULT, i).key;
        GBytes *versions[CLTAPE_MASK_FILL_COUNT];
        for (size_t fill = 0; fill < CLTAPE_MASK_FILL_COUNT; fill++)
            versions[fill] = cltape_log_find(results[fill], CLTAPE_LOG_DEEP_RESULT, key);
        g_autoptr(GBytes) mask = cltape_deep_mask(versions, G_N_ELEMENTS(versions));
        if (mask && !cltape_log_append(masks, CLTAPE_LOG_DEEP_MASK, key,
                                       g_bytes_get_data(mask, NULL), g_bytes_get_size(mask), error))
            return false;
    }
    return true;
}

struct cltape_log *cltape_deep_find_masks(struct cltape_plan *plan, struct cltape_error *error)
{
    struct cltape_task task = {.observer = CLTAPE_OBSERVE_OUTCOMES,
                               .plays_deep = true,
                               .logs_deep = true,
                               .skips_idle_programs = true,
                               .purpose = "looking for bytes that no kernel writes"};
    g_autoptr(cltape_log) masks = cltape_log_create(error);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)cltape_log_unref);
    for (bool has_unwritten = true;
         masks && has_unwritten && results->len < CLTAPE_MASK_FILL_COUNT;) {
        task.fill = cltape_mask_fills[results->len];
        g_autoptr(cltape_run) run = cltape_run_make(plan, &task, error);
        if (!run)
            return NULL;
        has_unwritten = run->fills.uses_uninitialised;
        g_ptr_array_add(results, g_steal_pointer(&run->log));
    }
    bool is_done = masks && (results->len < CLTAPE_MASK_FILL_COUNT ||
                             log_masks((void *)results->pdata, masks->writer, error));
    return is_done && cltape_log_load(masks, error) ? g_steal_pointer(&masks) : NULL;
}

/* Restored bytes might not fit the target's own elsewhere, and so send a kernel astray. */
bool cltape_deep_needs_plain(const struct cltape_findings *deep)
{
    if (cltape_verdict_is_death(deep->verdict))
        return deep->deep.has_restored;
    return deep->verdict == CLTAPE_VERDICT_MATCH &&
           (!deep->deep.has_restored || deep->deep.has_covered);
}

/* With the recorded bytes in new objects, a deep replay can judge what a plain one cannot. */
bool cltape_deep_yields_to(const struct cltape_findings *deep, const struct cltape_findings *plain)
{
    bool is_open = plain->verdict == CLTAPE_VERDICT_UNSUPPORTED ||
                   (plain->verdict == CLTAPE_VERDICT_MATCH && plain->unjudged.verdict);
    return deep->verdict != CLTAPE_VERDICT_MATCH ||
           (is_open ? deep->deep.has_covered : plain->verdict != CLTAPE_VERDICT_MATCH);
}

void cltape_deep_add_notes(struct cltape_findings *findings)
{
    const struct cltape_difference *first = cltape_findings_difference(findings);
    uint64_t unchecked = findings->deep.first_unchecked;
    if (!first || !first->is_data)
        return;
    if (unchecked && unchecked < first->call)
        cltape_remarks_add(&findings->notes,
                           "the trace lacks the results of some launches, from call %" PRIu64
                           " on; one of those may be at fault",
                           unchecked);
}
