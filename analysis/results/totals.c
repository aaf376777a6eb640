#include "analysis/results/totals.h"

#include <inttypes.h>

static bool was_replayed(const struct cltape_case *item)
{
    enum cltape_verdict verdict = cltape_case_verdict(item);
    return verdict != CLTAPE_VERDICT_NONE && verdict != CLTAPE_VERDICT_UNSUPPORTED;
}

/* One shard may rightly have no case for one of its targets, so only a whole suite is checked
 * target by target. */
struct cltape_suite_totals cltape_suite_totals(const GPtrArray *cases, uint64_t missing,
                                               bool is_whole)
{
    struct cltape_suite_totals totals = {cases, .counts[CLTAPE_CASE_PENDING] = missing};
    g_autoptr(GHashTable) busy = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < cases->len; i++) {
        const struct cltape_case *item = cases->pdata[i];
        totals.counts[item->outcome]++;
        totals.partial_passes += item->outcome == CLTAPE_CASE_PASS && *item->left_out;
        if (was_replayed(item))
            g_hash_table_add(busy, (void *)item->target);
    }
    for (guint i = 0; i < cases->len && !totals.idle_target; i++) {
        const struct cltape_case *item = cases->pdata[i];
        if (item->outcome == CLTAPE_CASE_NO_DEVICE ||
            (is_whole ? !g_hash_table_contains(busy, item->target) : !g_hash_table_size(busy)))
            totals.idle_target = item->target;
    }
    return totals;
}

enum cltape_suite_state cltape_suite_state(const struct cltape_suite_totals *totals)
{
    if (totals->counts[CLTAPE_CASE_ERROR])
        return CLTAPE_SUITE_BROKEN;
    for (enum cltape_case_outcome outcome = 0; outcome < CLTAPE_CASE_OUTCOME_COUNT; outcome++)
        if (totals->counts[outcome] && cltape_case_outcome_is_bad(outcome))
            return CLTAPE_SUITE_FAILED;
    return totals->idle_target ? CLTAPE_SUITE_IDLE : CLTAPE_SUITE_PASSED;
}

const char *cltape_suite_state_name(enum cltape_suite_state state)
{
    static const char *const names[] = {"pass", "fail", "error", "unsupported"};
    return names[state];
}

char *cltape_suite_shortfall(const struct cltape_suite_totals *totals)
{
    uint64_t pending = totals->counts[CLTAPE_CASE_PENDING];
    if (pending)
        return g_strdup_printf("%" PRIu64 " case%s not run: a shard is missing, or was interrupted",
                               pending, pending == 1 ? " was" : "s were");
    if (!totals->idle_target)
        return NULL;
    return g_strconcat(totals->counts[CLTAPE_CASE_NO_DEVICE] ? "some cases found no working device"
                                                             : "nothing could be replayed",
                       *totals->idle_target ? " on " : "", totals->idle_target, NULL);
}

char *cltape_suite_describe_counts(const struct cltape_suite_totals *totals)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64 " pass", totals->counts[CLTAPE_CASE_PASS]);
    if (totals->partial_passes)
        g_string_append_printf(text, " (%" PRIu64 " in part)", totals->partial_passes);
    for (enum cltape_case_outcome outcome = CLTAPE_CASE_PASS + 1;
         outcome < CLTAPE_CASE_OUTCOME_COUNT; outcome++)
        if (totals->counts[outcome])
            g_string_append_printf(text, ", %" PRIu64 " %s", totals->counts[outcome],
                                   cltape_case_outcome_name(outcome));
    return g_string_free(text, false);
}
