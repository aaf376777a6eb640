#include "replayer/quirks/rules.h"

#include "replayer/findings.h"
#include "replayer/text_file.h"

#include <ini.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 20
};

/* They apply to a device as a whole, so a rule that names kernels cannot have them. */
static const uint64_t device_actions =
    CLTAPE_KEY_BIT(max_work_group_size) | CLTAPE_KEY_BIT(max_mem_alloc_size) |
    CLTAPE_KEY_BIT(local_mem_size) | CLTAPE_KEY_BIT(add_extensions) |
    CLTAPE_KEY_BIT(remove_extensions) | CLTAPE_KEY_BIT(clear_queue_flags) |
    CLTAPE_KEY_BIT(clear_mem_flags) | CLTAPE_KEY_BIT(substitute);

struct parse {
    GPtrArray *rules; /* this file's */
    char **lines;
    int line, heading_line; /* from 1 */
    int bad_line;
    struct cltape_error cause;
};

static void clear_setting(void *setting)
{
    g_strfreev(((struct cltape_setting *)setting)->texts);
}

static void destroy_rule(void *data)
{
    struct cltape_rule *rule = data;
    g_free(rule->name);
    g_array_unref(rule->settings);
    g_free(rule);
}

GPtrArray *cltape_rules_create(void)
{
    return g_ptr_array_new_with_free_func(destroy_rule);
}

static gboolean has_name(const void *rule, const void *name)
{
    return g_ascii_strcasecmp(((const struct cltape_rule *)rule)->name, name) == 0;
}

static struct cltape_rule *last_rule(const struct parse *parse)
{
    return parse->rules->len ? parse->rules->pdata[parse->rules->len - 1] : NULL;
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

static const char *flaw_of(const struct cltape_rule *rule)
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

static bool end_rule(struct parse *parse)
{
    const struct cltape_rule *rule = last_rule(parse);
    const char *flaw = rule ? flaw_of(rule) : NULL;
    if (!flaw)
        return true;
    parse->bad_line = parse->heading_line;
    return CLTAPE_FAIL(&parse->cause, "rule [%s] %s", rule->name, flaw);
}

/* inih says nothing of a heading until a key follows, and shortens long ones. */
static bool begin_rule(struct parse *parse, const char *heading)
{
    g_autofree char *name = g_strstrip(g_strndup(heading + 1, strcspn(heading + 1, "]")));
    if (!end_rule(parse))
        return false;
    if (!*name || g_ptr_array_find_with_equal_func(parse->rules, name, has_name, NULL)) {
        parse->bad_line = parse->line;
        return CLTAPE_FAIL(&parse->cause, "rule [%s] needs a name of its own", name);
    }
    struct cltape_rule *rule = g_new0(struct cltape_rule, 1);
    rule->name = g_steal_pointer(&name);
    rule->settings = g_array_new(false, false, sizeof(struct cltape_setting));
    g_array_set_clear_func(rule->settings, clear_setting);
    g_ptr_array_add(parse->rules, rule);
    parse->heading_line = parse->line;
    return true;
}

static char *next_line(char *room, int size, void *data)
{
    struct parse *parse = data;
    char *line = parse->lines[parse->line];
    if (!line)
        return NULL;
    parse->line++;
    if (*g_strstrip(line) == '[' && strchr(line, ']') && !begin_rule(parse, line))
        return NULL;
    g_strlcpy(room, line, (size_t)size);
    return room;
}

static bool add_setting(struct cltape_rule *rule, const char *name, const char *value,
                        struct cltape_error *error)
{
    if (!rule)
        return CLTAPE_FAIL(error, "'%s' comes before any rule; begin one with [its-name]", name);
    struct cltape_setting setting;
    bool is_sound = cltape_setting_parse(name, value, &setting, error);
    g_array_append_val(rule->settings, setting);
    if (is_sound && (setting.texts || setting.number))
        rule->keys |= UINT64_C(1) << setting.key;
    return is_sound;
}

static int take_setting(void *data, const char *section, const char *name, const char *value)
{
    struct parse *parse = data;
    (void)section;
    return add_setting(last_rule(parse), name, value, &parse->cause);
}

static char **read_lines(const char *path, struct cltape_error *error)
{
    g_autofree char *text = cltape_text_file_read(path, error);
    if (!text)
        return NULL;
    if (strlen(text) >= LARGEST_FILE) {
        cltape_error_set(error, "%s is larger than 1 MiB; split its rules among several files",
                         path);
        return NULL;
    }
    g_autofree char *ended = g_strconcat(text, "\n", NULL);
    return g_regex_split_simple("\r\n|\r|\n", ended, 0, 0);
}

static bool parse_lines(struct parse *parse)
{
    /* Settings of Debian's build. Comments are left to the keys, since some values are code. */
    ini_allow_inline_comments = ini_use_stack = false;
    ini_stop_on_first_error = true;
    ini_initial_alloc = ini_max_line = LARGEST_FILE + 2;
    int refused = ini_parse_stream(next_line, parse, take_setting, parse);
    if (!refused)
        return !parse->bad_line && end_rule(parse);
    parse->bad_line = parse->line;
    if (!parse->cause.message[0])
        cltape_error_set(&parse->cause,
                         "expected [rule-name], key = value, or a comment after ; or #");
    return false;
}

bool cltape_rules_read(GPtrArray *rules, const char *path, bool is_shipped,
                       struct cltape_error *error)
{
    g_auto(GStrv) lines = read_lines(path, error);
    if (!lines)
        return false;
    g_autoptr(GPtrArray) added = cltape_rules_create();
    struct parse parse = {.rules = added, .lines = lines};
    if (!parse_lines(&parse))
        return CLTAPE_FAIL(error, "%s:%d: %s", path, parse.bad_line, parse.cause.message);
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
