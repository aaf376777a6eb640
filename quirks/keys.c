#include "quirks/keys.h"

#include "common/patterns.h"
#include "common/text.h"
#include "common/usage_words.h"
#include "quirks/routes.h"

#include <string.h>

/* Checks a value of one syntax, and fills in the setting. */
typedef bool (*reader)(const char *value, struct cltape_setting *setting,
                       struct cltape_error *error);

static char *replace(const char *pattern, const char *text, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

static bool has(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

/* Every replay reads hundreds of values, and regular expressions for them all would take a tenth of
 * a short one. Text in ASCII that has none of the signs which an expression needs is spared it. */
static bool may_have(const char *text, const char *signs)
{
    return strpbrk(text, signs) || !g_str_is_ascii(text);
}

/* Prose and code do not pass through cltape_text_plain, so they may still have curly quotes. */
#define CURLY_QUOTED "^\\s*[\\x{201c}-\\x{201e}]([^\\x{201c}-\\x{201e}]*)[\\x{201c}\\x{201d}]\\s*$"

static char *unquote(const char *text)
{
    if (!may_have(text, "\"'"))
        return g_strstrip(g_strdup(text));
    return replace("^\\s*\"([^\"]*)\"\\s*$|^\\s*'([^']*)'\\s*$|" CURLY_QUOTED "|^\\s+|\\s+$", text,
                   "\\1\\2\\3");
}

static bool read_TEXT(const char *value, struct cltape_setting *setting,
                      G_GNUC_UNUSED struct cltape_error *error)
{
    setting->texts = g_strdupv((char *[]){(char *)value, NULL});
    return true;
}

static bool read_SWITCH(const char *value, struct cltape_setting *setting,
                        struct cltape_error *error)
{
    setting->number = has(value, "^(yes|true|on|1)$");
    return setting->number || has(value, "^(no|false|off|0)$") ||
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
    bool is_valid = g_ascii_isdigit(*value) && setting->number && setting->number <= INT64_MAX &&
                    has(rest, "^([KMG](i?B)?)?$") &&
                    (!unit || g_uint64_checked_mul(&setting->number, setting->number,
                                                   UINT64_C(1) << 10 * (unit - units + 1)));
    return is_valid ||
           CLTAPE_FAIL(error, "it takes a number above 0, such as 256 or 32K, not '%s'", value);
}

#define BAR_OR_QUOTES "put | between alternatives, or quotes around a name that really has that"

/* A pattern in one of these forms would never match, so it is refused. Quotes around it, or both
 * anchors, say that it is meant as it stands. */
static const struct {
    const char *signs, *form, *advice;
} mistakes[] = {
    {",", "\\([^)]*(*SKIP)(*FAIL)|,(?!\\s*(inc|ltd|llc|corp|co)\\b)",
     "has a comma; " BAR_OR_QUOTES},
    {" \t", "\\s(or|and|/|&&?)\\s", "looks like a list; " BAR_OR_QUOTES},
    {";#/", "[;#]|//",
     "has a sign that begins a comment; put a space before a comment, and | between "
     "alternatives"},
    {"\"`'", "[\"`]|^'|'$", "has a stray quote; put a pair around all of a name, or none"},
    {"=~<>", "^[=~<>]",
     "begins with a sign; write one = and then the name, or use version for numbers"},
    {"\\*+[{)", "\\\\|[^0-9]\\.[*+]|^\\.\\*|^[[{]|^[^(]*\\)$",
     "looks like a regular expression or a list; a pattern has only *, ?, ^, $, | and !"},
};

static bool check_alternative(const char *pattern, struct cltape_error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        if (may_have(pattern, mistakes[i].signs) && has(pattern, mistakes[i].form))
            return CLTAPE_FAIL(error, "'%s' %s", pattern, mistakes[i].advice);
    return true;
}

static bool read_PATTERN(const char *value, struct cltape_setting *setting,
                         struct cltape_error *error)
{
    g_autofree char *inner = unquote(value);
    setting->texts = g_strsplit(strchr(inner, '|') ? inner : value, "|", -1);
    for (char **text = setting->texts; *text; text++) {
        g_autofree char *typed = g_strstrip(*text);
        const char *body = typed + strspn(typed, "! ");
        g_autofree char *pattern = unquote(body);
        *text = g_strconcat(*typed == '!' ? "!" : "", pattern, NULL);
        if (!pattern[strspn(pattern, "!^$ ")])
            return CLTAPE_FAIL(error, "one of the alternatives in '%s' is empty", value);
        if (**text == '!' && *setting->texts[0] != '!')
            return CLTAPE_FAIL(error, "! negates a whole line; give '%s' a line of its own", typed);
        bool is_literal =
            !g_str_equal(pattern, body) || (*pattern == '^' && has(pattern, "^\\^[^^$]*\\$$"));
        if (!is_literal && !check_alternative(pattern, error))
            return false;
    }
    return true;
}

/* A name is one word, so a list with any other separator than | could never match. */
static bool read_NAME(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    if (!read_PATTERN(value, setting, error))
        return false;
    for (char **text = setting->texts; *text; text++)
        if (strpbrk(*text + strspn(*text, "! "), ",;/() \t"))
            return CLTAPE_FAIL(error, "'%s' is not one name; put | between alternatives", *text);
    return true;
}

/* Each alternative must match one of the `known` names. */
static bool read_choice(const char *const *known, enum cltape_scope scope, const char *examples,
                        const char *value, struct cltape_setting *setting,
                        struct cltape_error *error)
{
    if (!read_NAME(value, setting, error))
        return false;
    for (char **text = setting->texts; *text; text++)
        if (!cltape_patterns_match((char *[]){*text + strspn(*text, "! "), NULL}, known, scope))
            return CLTAPE_FAIL(error, "it takes %s, not '%s'", examples, *text);
    return true;
}

static bool read_TYPE(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    static const char *const types[] = {"cpu", "gpu", "accelerator", "custom", NULL};
    return read_choice(types, CLTAPE_PART, "cpu, gpu, accelerator or custom", value, setting,
                       error);
}

static bool read_USE(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    const char *names[CLTAPE_USE_COUNT + CLTAPE_FUNCTION_COUNT + 1] = {0};
    memcpy(names, cltape_usage_words, sizeof cltape_usage_words);
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    for (size_t id = 0; id < CLTAPE_FUNCTION_COUNT; id++)
        names[CLTAPE_USE_COUNT + id] = cltape_functions[id].name;
    g_autofree char *examples = g_strconcat(list, " or an OpenCL function", NULL);
    return read_choice(names, CLTAPE_WHOLE, examples, value, setting, error);
}

static bool read_RANGE(const char *value, struct cltape_setting *setting,
                       struct cltape_error *error)
{
    setting->texts = g_strsplit(value, "|", -1);
    for (char **text = setting->texts; *text; text++) {
        if (!cltape_range_is_valid(*text))
            return CLTAPE_FAIL(
                error, "it takes a range such as 3.1, '>= 20.9, < 22' or 1.0-1.4, not '%s'%s",
                value,
                has(value, ",\\s*[0-9]")
                    ? "; write a point within a version, and | between alternatives"
                    : "");
        if (cltape_range_is_empty(*text))
            return CLTAPE_FAIL(error,
                               "no version is in '%s'; all its bounds must hold, so put | between "
                               "alternatives",
                               g_strstrip(*text));
    }
    return true;
}

static bool read_OPTIONS(const char *value, struct cltape_setting *setting,
                         G_GNUC_UNUSED struct cltape_error *error)
{
    setting->texts = g_regex_split_simple("\\s*[,|]\\s*(?=-[a-zA-Z])|,?\\s+", value, 0, 0);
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

/* A comment after the new text would hide the rest of a line of the source. */
static bool read_PAIR(const char *value, struct cltape_setting *setting, struct cltape_error *error)
{
    g_autofree char *code = unescape(value);
    g_auto(GStrv) halves = g_strsplit(code, "=>", 2);
    setting->texts = g_new0(char *, 3);
    if (!halves[1] || !*g_strstrip(halves[0]))
        return CLTAPE_FAIL(error, "it takes OLD => NEW, not '%s'", value);
    g_autofree char *bare = replace("(?<=\\S)[ \\t]+//.+\\z", g_strstrip(halves[1]), "");
    setting->texts[0] = replace(CURLY_QUOTED, halves[0], "\\1");
    setting->texts[1] = replace(CURLY_QUOTED, bare, "\\1");
    return *setting->texts[0] || CLTAPE_FAIL(error, "it takes OLD => NEW, not '%s'", value);
}

static char **split_names(const char *value)
{
    return g_regex_split_simple("[\\s,;|\"']+", value, 0, 0);
}

static bool read_EXTENSIONS(const char *value, struct cltape_setting *setting,
                            struct cltape_error *error)
{
    setting->texts = split_names(value);
    for (char **name = setting->texts; *name; name++)
        if (!has(*name, "^\\w*$"))
            return CLTAPE_FAIL(error, "it takes whole names such as cl_khr_fp64, not '%s'", *name);
    return true;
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

/* Prose and code may hold any sign, so only other values can have a comment after them, or the
 * semicolon that a C programmer adds by habit. */
static char *without_comment(enum cltape_key key, const char *value)
{
    if (keys[key].read == read_TEXT || keys[key].read == read_CODE ||
        key == CLTAPE_KEY_replace_source)
        return g_strdup(value);
    if (!may_have(value, ";#/,"))
        return g_strchomp(g_strdup(value));
    g_autofree char *plain = cltape_text_plain(value);
    g_autofree char *bare = replace("(^|\\s)([;#]|//|/\\*.*\\*/$).*|//\\s.*", plain, "");
    return replace("[\\s,;]+$", bare, "");
}

char *cltape_setting_trim(enum cltape_key key, const char *value)
{
    g_autofree char *bare = without_comment(key, value);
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
    /* In a pattern, quotes have a meaning. */
    g_autofree char *quoted = without_comment(setting->key, value);
    reader read = keys[setting->key].read;
    struct cltape_error cause;
    return read(read == read_PATTERN ? quoted : trimmed, setting, &cause) ||
           CLTAPE_FAIL(error, "bad %s: %s", wanted, cause.message);
}
