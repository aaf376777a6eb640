#include "replayer/run/replay.h"

#include <string.h>

enum {
    MOST_EXPLAINED = 3 /* of a file whose rules are all for other devices */
};

/* Returns the set of the settings that replace something. They are tried in order, since one may
 * find text that an earlier one has put in. */
static GHashTable *try_replacing(const GPtrArray *rules, const GPtrArray *programs)
{
    GHashTable *matched = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *program = programs->pdata[i];
        if (!program->options || !program->texts->len)
            continue;
        g_autoptr(GString) source = g_string_new(program->texts->pdata[0]);
        for (guint at = 0; at < rules->len; at++)
            CLTAPE_FOR_EACH_SETTING (setting, rules->pdata[at], replace_source)
                if (cltape_rule_covers(rules->pdata[at], cltape_program_kernels(program)) &&
                    g_string_replace(source, setting->texts[0], setting->texts[1], 0))
                    g_hash_table_add(matched, (void *)setting);
    }
    return matched;
}

static const char *why_unmatched(const char *text, const GPtrArray *programs)
{
    bool has_source = false;
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *program = programs->pdata[i];
        has_source |= program->texts->len > 0;
        for (guint at = 0; at < program->texts->len; at++)
            if (strstr(program->texts->pdata[at], text))
                return at ? "it is only in an included file or a linked program, which the rule "
                            "does not reach"
                          : "it is only in programs that the rule does not apply to";
    }
    return has_source ? "letter case, spaces and quotes must be as in the source"
                      : "the trace holds no source";
}

static void note_unmatched_sources(const GPtrArray *rules, const struct cltape_prescan *prescan,
                                   struct cltape_remarks *notes)
{
    g_autoptr(GPtrArray) programs = NULL;
    g_autoptr(GHashTable) matched = NULL;
    for (guint i = 0; i < rules->len; i++) {
        const struct cltape_rule *rule = rules->pdata[i];
        CLTAPE_FOR_EACH_SETTING (setting, rule, replace_source) {
            if (!matched) {
                programs = cltape_program_table_list(&prescan->program_table);
                matched = try_replacing(rules, programs);
            }
            if (!g_hash_table_contains(matched, setting))
                cltape_remarks_add(notes, "rule %s: replace_source finds no '%.200s'; %s",
                                   rule->name, setting->texts[0],
                                   why_unmatched(setting->texts[0], programs));
        }
    }
}

static void note_other_device(const struct cltape_plan *plan, const struct cltape_rule *rule,
                              struct cltape_remarks *notes)
{
    const struct cltape_device *device = plan->pairings[0].device;
    g_autofree char *why = cltape_rule_explain_mismatch(
        rule, (struct cltape_subject){&device->platform_info, &device->device_info,
                                      CLTAPE_THIS_SYSTEM, plan->prescan->system});
    cltape_remarks_add(notes, "rule %s does not apply: %s", rule->name,
                       why ? why : "the trace does not use what it names");
}

/* A fallback that is missing, and a text that is not found, have notes of their own. */
static void note_no_effect(const struct cltape_plan *plan, const struct cltape_rule *rule,
                           struct cltape_remarks *notes)
{
    if (!cltape_rule_covers(rule, (const char *const *)plan->prescan->program_table.kernels->pdata))
        cltape_remarks_add(notes, "rule %s does not apply: the trace has no kernel that it names",
                           rule->name);
    else if (!plan->options->only_checks &&
             !(rule->keys & (CLTAPE_KEY_BIT(fallback) | CLTAPE_KEY_BIT(replace_source))))
        cltape_remarks_add(notes, "rule %s found nothing to change in the calls that were replayed",
                           rule->name);
}

void cltape_rules_note_unused(const struct cltape_plan *plan, GPtrArray *used,
                              struct cltape_remarks *notes)
{
    const GPtrArray *rules = plan->options->rules;
    g_autoptr(GPtrArray) in_force = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; rules && i < rules->len; i++) {
        struct cltape_rule *rule = rules->pdata[i];
        if (!rule->is_shipped && !cltape_rule_is_applied(rule, plan->prescan->changes.edits))
            g_ptr_array_add(cltape_rule_is_in_force(plan, rule) ? in_force : others, rule);
    }
    for (guint i = 0; !in_force->len && i < MIN(others->len, MOST_EXPLAINED); i++)
        note_other_device(plan, others->pdata[i], notes);
    for (guint i = 0; i < in_force->len; i++)
        if (!g_ptr_array_find(used, in_force->pdata[i], NULL))
            note_no_effect(plan, in_force->pdata[i], notes);

    /* The prescan does not have the sources that take the recorded ones' place. */
    if (!plan->options->replacements && !cltape_sources_have_changed(plan->options->sources))
        note_unmatched_sources(in_force, plan->prescan, notes);
}
