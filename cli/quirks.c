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
        g_autoptr(GPtrArray) actions = cltape_rule_actions(rule);
        json_array_append_new(
            list, json_pack("{so so so so so sb}", "name", cltape_json_text(rule->name), "actions",
                            cltape_json_texts(actions), "warning", text_json(rule, CLTAPE_KEY_warn),
                            "reason", text_json(rule, CLTAPE_KEY_reason), "source",
                            text_json(rule, CLTAPE_KEY_source), "reproduced",
                            (rule->keys & CLTAPE_KEY_BIT(reproduced)) != 0));
    }
    return list;
}
