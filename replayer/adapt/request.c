#include "replayer/adapt/request.h"

void cltape_mark_rule_used(struct cltape_engine *engine, const struct cltape_rule *rule)
{
    guint index;
    if (g_ptr_array_find((GPtrArray *)engine->options->rules, rule, &index) &&
        index < CLTAPE_MOST_RULES)
        engine->findings->fired_rules[index] = true;
}

void cltape_log_rule_action(struct cltape_engine *engine, const struct cltape_rule *rule,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *deed = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_strdup_printf("rule %s: %s", rule->name, deed);
    cltape_remarks_count(&engine->findings->adaptations, engine->site, text, 1);
    cltape_mark_rule_used(engine, rule);
}
