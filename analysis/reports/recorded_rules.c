/* Finds the quirk rules that concern the devices on which a trace was recorded. */
#include "analysis/reports/summary.h"

#include "model/prescan/usage.h"
#include "quirks/matching.h"

/* The trace is read again only as far as the rules ask what it uses. */
static void drop_unconcerned(GPtrArray *rules, const char *trace)
{
    bool is_asked = false, needs_all_blocks = false;
    for (guint i = 0; i < rules->len; i++)
        CLTAPE_FOR_EACH_SETTING (setting, rules->pdata[i], uses) {
            is_asked = true;
            needs_all_blocks |= cltape_usage_needs_all_blocks(setting->texts);
        }
    struct cltape_usage usage = {0};
    if (is_asked)
        cltape_usage_read(&usage, trace, needs_all_blocks);
    g_autofree const char **used = cltape_usage_names(&usage);
    for (guint i = rules->len; i-- > 0;)
        if (!cltape_rule_fits_usage(rules->pdata[i], used))
            g_ptr_array_remove_index(rules, i);
    cltape_usage_release(&usage);
}

GPtrArray *cltape_summary_matching_rules(const struct cltape_summary *summary,
                                         const GPtrArray *rules)
{
    GPtrArray *matching = g_ptr_array_new();
    for (guint i = 0; i < summary->devices->len; i++) {
        const struct cltape_device_identity *device =
            &g_array_index(summary->devices, struct cltape_device_identity, i);
        g_autoptr(GPtrArray) own =
            cltape_rules_select(rules, (struct cltape_subject){device->platform_info, device->info,
                                                               summary->system, summary->system});
        for (guint at = 0; at < own->len; at++)
            if (!g_ptr_array_find(matching, own->pdata[at], NULL))
                g_ptr_array_add(matching, own->pdata[at]);
    }
    drop_unconcerned(matching, summary->path);
    return matching;
}
