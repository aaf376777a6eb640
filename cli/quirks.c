#include "cli/quirks.h"

char **cltape_quirk_files;
gboolean cltape_wants_no_quirks, cltape_wants_shipped_quirks;

GPtrArray *cltape_quirks_load(bool has_shipped, struct cltape_error *error)
{
    g_autoptr(GPtrArray) rules = cltape_rules_create();
    g_autofree char *shipped = cltape_installed_path(CLTAPE_DATA_DIR "/quirks.ini");
    struct cltape_error cause;
    if (has_shipped && !cltape_wants_no_quirks &&
        !cltape_rules_read(rules, shipped, true, &cause)) {
        cltape_error_set(
            error,
            "cannot use the shipped quirk rules (%s); install cltape again, or give --no-quirks",
            cause.message);
        return NULL;
    }
    for (char **path = cltape_quirk_files; !cltape_wants_no_quirks && path && *path; path++)
        if (!cltape_rules_read(rules, *path, false, error))
            return NULL;
    return g_steal_pointer(&rules);
}

static GPtrArray *actions_of(const struct cltape_rule *rule)
{
    GPtrArray *names = g_ptr_array_new();
    for (enum cltape_key key = CLTAPE_FIRST_ACTION; key < CLTAPE_KEY_COUNT; key++)
        if (rule->keys >> key & 1)
            g_ptr_array_add(names, (void *)cltape_key_name(key));
    return names;
}

static json_t *text_json(const struct cltape_rule *rule, enum cltape_key key)
{
    g_autofree char *text = cltape_rule_text(rule, key);
    return cltape_json_text(*text ? text : NULL);
}

json_t *cltape_quirks_json(const GPtrArray *rules)
{
    json_t *list = json_array();
    for (guint i = 0; i < rules->len; i++) {
        const struct cltape_rule *rule = rules->pdata[i];
        g_autoptr(GPtrArray) actions = actions_of(rule);
        json_array_append_new(
            list, json_pack("{so so so so so sb}", "name", cltape_json_text(rule->name), "actions",
                            cltape_json_texts(actions), "warning", text_json(rule, CLTAPE_KEY_warn),
                            "reason", text_json(rule, CLTAPE_KEY_reason), "source",
                            text_json(rule, CLTAPE_KEY_source), "reproduced",
                            (rule->keys & CLTAPE_KEY_BIT(reproduced)) != 0));
    }
    return list;
}

char *cltape_quirk_describe(const struct cltape_rule *rule)
{
    g_autoptr(GPtrArray) actions = actions_of(rule);
    g_ptr_array_add(actions, NULL);
    g_autofree char *deeds = g_strjoinv(", ", (char **)actions->pdata);
    g_autofree char *warning = cltape_rule_text(rule, CLTAPE_KEY_warn);
    g_autofree char *reason = cltape_rule_text(rule, CLTAPE_KEY_reason);
    g_autofree char *source = cltape_rule_text(rule, CLTAPE_KEY_source);
    return g_strdup_printf(
        "%s (%s): %s%s%s <%s>%s", rule->name, deeds, warning, *warning ? " - " : "", reason, source,
        rule->is_shipped && !(rule->keys & CLTAPE_KEY_BIT(reproduced)) ? ", not reproduced" : "");
}
