#include "replayer/quirks/keys.h"

#include "replayer/adapt/equivalents.h"
#include "replayer/quirks/patterns.h"

#include <string.h>

/* Each checks `value`, and fills in the setting. */
typedef bool (*reader)(const char *value, struct cltape_setting *setting,
                       struct cltape_error *error);

static char **lone(const char *text)
{
    return g_strdupv((char *[]){(char *)text, NULL});
}

static char *replace(const char *pattern, const char *text, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

static char *unquote(const char *text)
{
    return replace("^\\s*\"([^\"]*)\"\\s*$|^\\s*'([^']*)'\\s*$|^\\s+|\\s+$", text, "\\1\\2");
}

static bool read_TEXT(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    (void)error;
    setting->texts = lone(value);
    return true;
}

static bool read_SWITCH(const char *value, struct cltape_setting *setting,
                        struct cltape_error *error)
{
    setting->number = g_regex_match_simple("^(yes|true|on|1)$", value, G_REGEX_CASELESS, 0) != 0;
    return setting->number ||
           g_regex_match_simple("^(no|false|off|0)$", value, G_REGEX_CASELESS, 0) ||
           CLTAPE_FAIL(error, "it takes yes or no, not '%s'", value);
}

static bool read_NUMBER(const char *value, struct cltape_setting *setting,
                        struct cltape_error *error)
{
    static const char units[] = "KMG";
    char *rest;
    setting->number = g_ascii_strtoull(value, &rest, g_ascii_strncasecmp(value, "0x", 2) ? 10 : 16);
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, g_ascii_toupper(*rest)) : NULL;
    bool is_sound = g_ascii_isdigit(*value) && setting->number && setting->number <= INT64_MAX &&
                    g_regex_match_simple("^([KMG](i?B)?)?$", rest, G_REGEX_CASELESS, 0) &&
                    (!unit || g_uint64_checked_mul(&setting->number, setting->number,
                                                   UINT64_C(1) << 10 * (unit - units + 1)));
    return is_sound ||
           CLTAPE_FAIL(error, "it takes a number above 0, such as 256 or 32K, not '%s'", value);
}

static bool read_PATTERN(const char *value, struct cltape_setting *setting,
                         struct cltape_error *error)
{
    setting->texts = g_strsplit(value, "|", -1);
    for (char **text = setting->texts; *text; text++) {
        g_autofree char *quoted = *text;
        *text = unquote(quoted);
        if (!(*text)[strspn(*text, "!^$ ")])
            return CLTAPE_FAIL(error, "one of the alternatives in '%s' is empty", value);
    }
    return true;
}

/* For what is one word, so that a list written another way could never match. */
static bool read_NAME(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    if (!read_PATTERN(value, setting, error))
        return false;
    for (char **text = setting->texts; *text; text++)
        if (strpbrk(*text + strspn(*text, "! "), ",; \t"))
            return CLTAPE_FAIL(error, "'%s' is not one name; put | between alternatives", *text);
    return true;
}

static bool read_TYPE(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    static const char *const types[] = {"cpu", "gpu", "accelerator", "custom", NULL};
    if (!read_NAME(value, setting, error))
        return false;
    for (char **text = setting->texts; *text; text++)
        if (!cltape_patterns_match((char *[]){*text + strspn(*text, "! "), NULL}, types,
                                   CLTAPE_PART))
            return CLTAPE_FAIL(error, "it takes cpu, gpu, accelerator or custom, not '%s'", *text);
    return true;
}

static bool read_RANGE(const char *value, struct cltape_setting *setting,
                       struct cltape_error *error)
{
    setting->texts = g_strsplit(value, "|", -1);
    for (char **text = setting->texts; *text; text++)
        if (!cltape_range_is_valid(*text))
            return CLTAPE_FAIL(
                error, "it takes a range such as 3.1, '>= 20.9, < 22' or 1.0-1.4, not '%s'", value);
    return true;
}

static bool read_WORDS(const char *value, struct cltape_setting *setting,
                       struct cltape_error *error)
{
    (void)error;
    setting->texts = g_regex_split_simple(",?\\s+", value, 0, 0);
    return true;
}

static char *unescape(const char *text)
{
    return replace("\\\\n", text, "\\n");
}

static bool read_CODE(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    g_autofree char *code = unescape(value);
    return read_TEXT(code, setting, error);
}

static bool read_PAIR(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    g_autofree char *code = unescape(value);
    setting->texts = g_strsplit(code, "=>", 2);
    if (!setting->texts[1] || !*g_strstrip(setting->texts[0]))
        return CLTAPE_FAIL(error, "it takes OLD => NEW, not '%s'", value);
    g_strstrip(setting->texts[1]);
    return true;
}

static char **split_names(const char *value)
{
    return g_regex_split_simple("[\\s,|]+", value, 0, 0);
}

static bool read_flags(enum cltape_group group, const char *value, struct cltape_setting *setting,
                       struct cltape_error *error)
{
    setting->texts = split_names(value);
    for (char **name = setting->texts; *name; name++) {
        uint64_t flag = 1;
        for (const char *known; flag; flag <<= 1)
            if ((known = cltape_constant_name(group, flag)) && !g_ascii_strcasecmp(known, *name))
                break;
        if (!flag && **name)
            return CLTAPE_FAIL(error, "it takes flags such as %s, not '%s'",
                               cltape_constant_name(group, 2), *name);
        setting->number |= flag;
    }
    return true;
}

static bool read_QUEUE_FLAGS(const char *value, struct cltape_setting *setting,
                             struct cltape_error *error)
{
    return read_flags(CLTAPE_GROUP_QUEUE_FLAGS, value, setting, error);
}

static bool read_MEM_FLAGS(const char *value, struct cltape_setting *setting,
                           struct cltape_error *error)
{
    return read_flags(CLTAPE_GROUP_MEM_FLAGS, value, setting, error) &&
           (!(setting->number & CL_MEM_COPY_HOST_PTR) ||
            CLTAPE_FAIL(error, "without CL_MEM_COPY_HOST_PTR an object would lose its contents"));
}

static bool has_equivalent(const char *name)
{
    for (size_t id = 0; id < CLTAPE_FUNCTION_COUNT; id++)
        if (!g_ascii_strcasecmp(cltape_functions[id].name, name))
            return cltape_equivalent_find(&cltape_functions[id]);
    return false;
}

static bool read_FUNCTIONS(const char *value, struct cltape_setting *setting,
                           struct cltape_error *error)
{
    setting->texts = split_names(value);
    for (char **name = setting->texts; *name; name++)
        if (**name && !has_equivalent(*name))
            return CLTAPE_FAIL(
                error, "'%s' is no function that has an equivalent, as clEnqueueFillBuffer has",
                *name);
    return true;
}

static const struct {
    const char *name;
    reader read;
} keys[CLTAPE_KEY_COUNT] = {
#define ENTRY(name, syntax) {#name, read_##syntax},
    CLTAPE_RULE_KEYS(ENTRY)
#undef ENTRY
};

const char *cltape_key_name(enum cltape_key key)
{
    return keys[key].name;
}

static bool refuse_key(const char *name, struct cltape_error *error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t key = 0; key < CLTAPE_KEY_COUNT; key++)
        g_string_append_printf(known, "%s%s", key ? ", " : "", keys[key].name);
    return CLTAPE_FAIL(error, "there is no key '%s'; the keys are %s", name, known->str);
}

/* Prose and code may hold any sign, so only other values can have a comment after them. */
char *cltape_setting_trim(enum cltape_key key, const char *value)
{
    bool is_verbatim = keys[key].read == read_TEXT || keys[key].read == read_CODE ||
                       key == CLTAPE_KEY_replace_source;
    g_autofree char *plain = g_utf8_normalize(value, -1, G_NORMALIZE_NFKC);
    g_autofree char *bare = is_verbatim ? g_strdup(value) : replace("(^|\\s)[;#].*", plain, "");
    return unquote(bare);
}

bool cltape_setting_parse(const char *name, const char *value, struct cltape_setting *setting,
                          struct cltape_error *error)
{
    g_autofree char *wanted = g_strdelimit(g_ascii_strdown(name, -1), "- ", '_');
    *setting = (struct cltape_setting){0};
    while (setting->key < CLTAPE_KEY_COUNT && strcmp(keys[setting->key].name, wanted) != 0)
        setting->key++;
    if (setting->key == CLTAPE_KEY_COUNT)
        return refuse_key(name, error);
    g_autofree char *trimmed = cltape_setting_trim(setting->key, value);
    if (!*trimmed)
        return CLTAPE_FAIL(error, "%s has no value", wanted);
    struct cltape_error cause;
    return keys[setting->key].read(trimmed, setting, &cause) ||
           CLTAPE_FAIL(error, "bad %s: %s", wanted, cause.message);
}
