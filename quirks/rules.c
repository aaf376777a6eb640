#include "quirks/rules.h"

#include "common/ini_file.h"

#include <string.h>

enum {
    MOST_STORED_BYTES = 64 * 1024
};

/* These apply to a device as a whole, so a rule that names kernels cannot have them. */
static const uint64_t device_actions = CLTAPE_LIMIT_KEYS | CLTAPE_KEY_BIT(clear_queue_flags) |
                                       CLTAPE_KEY_BIT(clear_mem_flags) | CLTAPE_KEY_BIT(substitute);

static void clear_setting(void *data)
{
    struct cltape_setting *setting = data;
    g_strfreev(setting->texts);
    g_free(setting->typed);
}

struct cltape_rule *cltape_rule_create(const char *name)
{
    struct cltape_rule *rule = g_new0(struct cltape_rule, 1);
    rule->name = g_strdup(name);
    rule->settings = g_array_new(false, false, sizeof(struct cltape_setting));
    g_array_set_clear_func(rule->settings, clear_setting);
    return rule;
}

void cltape_rule_destroy(void *data)
{
    struct cltape_rule *rule = data;
    g_free(rule->name);
    g_array_unref(rule->settings);
    g_free(rule);
}

static void archive_setting(struct cltape_archive *archive, void *member)
{
    struct cltape_setting *setting = member;
    cltape_archive_strv(archive, &setting->texts);
    cltape_archive_text(archive, &setting->typed);
}

void cltape_rule_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_rule *rule = cltape_archive_object(archive, member, sizeof *rule);
    if (!rule)
        return;
    cltape_archive_text(archive, &rule->name);
    cltape_archive_array(archive, &rule->settings, archive_setting);
}

GPtrArray *cltape_rules_create(void)
{
    return g_ptr_array_new_with_free_func(cltape_rule_destroy);
}

static gboolean has_name(const void *rule, const void *name)
{
    return g_ascii_strcasecmp(((const struct cltape_rule *)rule)->name, name) == 0;
}

static struct cltape_rule *last_rule(const GPtrArray *rules)
{
    return rules->pdata[rules->len - 1];
}

/* Every condition must hold, and no kernel has two names. */
static bool wants_two_names(const struct cltape_rule *rule)
{
    unsigned positive = 0, plain = 0;
    CLTAPE_FOR_EACH_SETTING (setting, rule, kernel) {
        g_autofree char *pattern = g_strjoinv("|", setting->texts);
        positive += *pattern != '!';
        plain += !strpbrk(pattern, "!*?");
    }
    return plain && positive > 1;
}

static const char *find_flaw(const struct cltape_rule *rule)
{
    if (!(rule->keys & CLTAPE_KEY_BIT(reason)))
        return "needs a reason: say what goes wrong without it";
    if (!(rule->keys & CLTAPE_KEY_BIT(source)))
        return "needs a source: a link, or where you saw it";
    if (!(rule->keys >> CLTAPE_FIRST_ACTION))
        return "has no action, such as warn, add_options or fallback";
    if (rule->keys & CLTAPE_KEY_BIT(fallback) && !(rule->keys & CLTAPE_KEY_BIT(kernel)))
        return "needs a kernel to run on the fallback device; * is every one";
    if (wants_two_names(rule))
        return "has kernel lines that must all hold; put | between alternatives on one line";
    if (rule->keys & CLTAPE_KEY_BIT(kernel) && rule->keys & device_actions)
        return "names a kernel, but has an action for the whole device; make it two rules";
    return NULL;
}

static bool end_rule(void *rules, struct cltape_error *error)
{
    const char *flaw = find_flaw(last_rule(rules));
    return !flaw || CLTAPE_FAIL(error, "rule [%s] %s", last_rule(rules)->name, flaw);
}

static bool begin_rule(void *rules, const char *name, G_GNUC_UNUSED int line,
                       struct cltape_error *error)
{
    if (!*name || g_ptr_array_find_with_equal_func(rules, name, has_name, NULL))
        return CLTAPE_FAIL(error, "rule [%s] needs a name of its own", name);
    g_ptr_array_add(rules, cltape_rule_create(name));
    return true;
}

bool cltape_rule_add_setting(struct cltape_rule *rule, const char *key, const char *value,
                             struct cltape_error *error)
{
    struct cltape_setting setting;
    bool is_valid = cltape_setting_parse(key, value, &setting, error);
    setting.typed = g_strdup(value);
    g_array_append_val(rule->settings, setting);
    if (is_valid && (setting.texts || setting.number))
        rule->keys |= UINT64_C(1) << setting.key;
    return is_valid;
}

struct cltape_rule *cltape_options_rule_create(const char *options, struct cltape_error *error)
{
    struct cltape_rule *rule = cltape_rule_create("--build-options");
    g_autofree char *reason = g_strconcat("it adds ", options, NULL);
    if (!cltape_rule_add_setting(rule, "reason", reason, error) ||
        !cltape_rule_add_setting(rule, "add_options", options, error))
        g_clear_pointer(&rule, cltape_rule_destroy);
    return rule;
}

static bool take_setting(void *rules, const char *key, const char *value, G_GNUC_UNUSED int line,
                         struct cltape_error *error)
{
    return cltape_rule_add_setting(last_rule(rules), key, value, error);
}

bool cltape_rules_read(GPtrArray *rules, const char *path, bool is_shipped,
                       struct cltape_error *error)
{
    static const struct cltape_ini_handlers handlers = {"rule-name", begin_rule, take_setting,
                                                        end_rule};
    g_auto(GStrv) lines = cltape_ini_lines(path, error);
    g_autoptr(GPtrArray) added = cltape_rules_create();
    if (!lines || !cltape_ini_parse(lines, path, &handlers, added, error))
        return false;
    for (guint i = 0, older; i < added->len; i++) {
        struct cltape_rule *rule = added->pdata[i];
        rule->is_shipped = is_shipped;
        if (g_ptr_array_find_with_equal_func(rules, rule->name, has_name, &older))
            g_ptr_array_remove_index(rules, older);
    }
    g_ptr_array_extend_and_steal(rules, g_steal_pointer(&added));
    return rules->len <= CLTAPE_MOST_RULES ||
           CLTAPE_FAIL(error, "with %s there are more than %d rules; leave some out", path,
                       CLTAPE_MOST_RULES);
}

/* A trace that was blessed twice may hold two rules of one name, and the later one counts. */
static bool begin_stored_rule(void *rules, const char *name, int line, struct cltape_error *error)
{
    guint older;
    if (g_ptr_array_find_with_equal_func(rules, name, has_name, &older))
        g_ptr_array_remove_index(rules, older);
    return ((GPtrArray *)rules)->len < CLTAPE_MOST_RULES
               ? begin_rule(rules, name, line, error)
               : CLTAPE_FAIL(error, "there are more than %d rules", CLTAPE_MOST_RULES);
}

static bool end_stored_rule(void *rules, struct cltape_error *error)
{
    const struct cltape_rule *rule = last_rule(rules);
    if ((rule->keys & ~CLTAPE_STORED_KEYS) >> CLTAPE_FIRST_ACTION)
        return CLTAPE_FAIL(error, "rule [%s] has an action that only a rule file may have",
                           rule->name);
    return end_rule(rules, error);
}

bool cltape_rules_read_stored(GPtrArray *rules, const char *text, struct cltape_error *error)
{
    static const struct cltape_ini_handlers handlers = {"rule-name", begin_stored_rule,
                                                        take_setting, end_stored_rule};
    if (strlen(text) > MOST_STORED_BYTES || !g_utf8_validate(text, -1, NULL))
        return CLTAPE_FAIL(error, "the trace's rules are too long, or are not text");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    return cltape_ini_parse(lines, "the trace's rules", &handlers, rules, error);
}

bool cltape_rules_have(const GPtrArray *rules, const char *name)
{
    return rules && g_ptr_array_find_with_equal_func((GPtrArray *)rules, name, has_name, NULL);
}

GPtrArray *cltape_rules_shipped(const GPtrArray *rules)
{
    GPtrArray *shipped = g_ptr_array_new();
    for (guint i = 0; rules && i < rules->len; i++)
        if (((const struct cltape_rule *)rules->pdata[i])->is_shipped)
            g_ptr_array_add(shipped, rules->pdata[i]);
    return shipped;
}

char *cltape_rule_write(const struct cltape_rule *rule, uint64_t actions)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "[%s]\n", rule->name);
    CLTAPE_FOR_ALL_SETTINGS (setting, rule) {
        if (setting->key < CLTAPE_FIRST_ACTION || actions >> setting->key & 1)
            g_string_append_printf(text, "%s = %s\n", cltape_key_name(setting->key),
                                   setting->typed);
    }
    return g_string_free(text, false);
}

static char *hash_edits(const struct cltape_rule *rule)
{
    g_autoptr(GString) edits = g_string_new(NULL);
    CLTAPE_FOR_ALL_SETTINGS (setting, rule) {
        bool counts = CLTAPE_COMPILER_KEYS >> setting->key & 1 || setting->key == CLTAPE_KEY_kernel;
        for (char **text = setting->texts; counts && text && *text; text++)
            g_string_append_printf(edits, "%s=%s\n", cltape_key_name(setting->key), *text);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, edits->str, -1);
}

char *cltape_rule_note_edits(const struct cltape_rule *rule)
{
    g_autofree char *hash = hash_edits(rule);
    GString *words = g_string_new(hash);
    CLTAPE_FOR_EACH_SETTING (setting, rule, replace_source)
        for (size_t side = 0; side < 2; side++) {
            g_autofree char *text = g_uri_escape_string(setting->texts[side], NULL, false);
            g_string_append_printf(words, "%c%s", side ? '=' : ' ', text);
        }
    return g_string_free(words, false);
}

void cltape_edits_repeat_patches(const GString *edits, const char *recorded, GString *code)
{
    g_auto(GStrv) words = g_strsplit(edits ? edits->str : "", " ", 0);
    for (char **word = words; *word; word++) {
        const char *sign = strchr(*word, '=');
        g_autofree char *before = sign ? g_uri_unescape_segment(*word, sign, NULL) : NULL,
                        *after = sign ? g_uri_unescape_string(sign + 1, NULL) : NULL;
        if (before && after &&
            (*after ? strstr(recorded, after) != NULL : !strstr(recorded, before)))
            g_string_replace(code, before, after, 0);
    }
}

bool cltape_rule_is_applied(const struct cltape_rule *rule, const GString *hashes)
{
    g_autofree char *hash = hashes ? hash_edits(rule) : NULL;
    return hash && strstr(hashes->str, hash);
}

const struct cltape_setting *cltape_rule_next(const struct cltape_rule *rule, enum cltape_key key,
                                              const struct cltape_setting *previous)
{
    const struct cltape_setting *first = (const void *)rule->settings->data;
    for (const struct cltape_setting *setting = previous ? previous + 1 : first;
         setting < first + rule->settings->len; setting++)
        if (setting->key == key)
            return setting;
    return NULL;
}

char *cltape_rule_text(const struct cltape_rule *rule, enum cltape_key key)
{
    GString *text = g_string_new(NULL);
    for (const struct cltape_setting *setting = NULL;
         (setting = cltape_rule_next(rule, key, setting));)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", setting->texts[0]);
    return g_string_free(text, false);
}

GPtrArray *cltape_rule_actions(const struct cltape_rule *rule)
{
    GPtrArray *names = g_ptr_array_new();
    for (enum cltape_key key = CLTAPE_FIRST_ACTION; key < CLTAPE_KEY_COUNT; key++)
        if (rule->keys >> key & 1)
            g_ptr_array_add(names, (void *)cltape_key_name(key));
    return names;
}

char *cltape_rule_describe(const struct cltape_rule *rule)
{
    g_autoptr(GPtrArray) actions = cltape_rule_actions(rule);
    g_ptr_array_add(actions, NULL);
    g_autofree char *action_list = g_strjoinv(", ", (char **)actions->pdata);
    g_autofree char *warning = cltape_rule_text(rule, CLTAPE_KEY_warn);
    g_autofree char *reason = cltape_rule_text(rule, CLTAPE_KEY_reason);
    g_autofree char *source = cltape_rule_text(rule, CLTAPE_KEY_source);
    return g_strdup_printf(
        "%s (%s): %s%s%s <%s>%s", rule->name, action_list, warning, *warning ? " - " : "", reason,
        source,
        rule->is_shipped && !(rule->keys & CLTAPE_KEY_BIT(reproduced)) ? ", not reproduced" : "");
}
