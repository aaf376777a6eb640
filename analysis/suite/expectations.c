#include "analysis/suite/expectations.h"

#include "replayer/checks/tolerance.h"
#include "replayer/ini_file.h"
#include "replayer/quirks/quirks.h"

#include <string.h>

static const struct {
    const char *word;
    enum cltape_expected expected;
    enum cltape_verdict verdict;
} words[] = {
    {"pass", CLTAPE_EXPECT_PASS, 0},
    {"match", CLTAPE_EXPECT_PASS, 0},
    {"skip", CLTAPE_EXPECT_SKIP, 0},
    {"flaky", CLTAPE_EXPECT_FLAKY, 0},
    {"fail", CLTAPE_EXPECT_FAIL, 0},
    {"xfail", CLTAPE_EXPECT_FAIL, 0},
    {"expected-fail", CLTAPE_EXPECT_FAIL, 0},
    {"mismatch", CLTAPE_EXPECT_FAIL, CLTAPE_VERDICT_MISMATCH},
    {"crash", CLTAPE_EXPECT_FAIL, CLTAPE_VERDICT_CRASH},
    {"hang", CLTAPE_EXPECT_FAIL, CLTAPE_VERDICT_HANG},
};

static void destroy_entry(void *data)
{
    struct cltape_expectation_entry *entry = data;
    g_free(entry->pattern);
    g_free(entry->target);
    cltape_rule_destroy(entry->conditions);
    g_free(entry->expectation.tolerance);
    g_free(entry->expectation.reason);
    g_free(entry);
}

static struct cltape_expectation_entry *last_entry(const GPtrArray *entries)
{
    return entries->pdata[entries->len - 1];
}

static bool begin_entry(void *entries, const char *name, int line, struct cltape_error *error)
{
    struct cltape_expectation_entry entry = {.pattern = g_strdelimit(g_strdup(name), "\\", '/'),
                                             .conditions = cltape_rule_create(name),
                                             .first_line = line,
                                             .last_line = line};
    if (g_str_has_prefix(entry.pattern, "./"))
        memmove(entry.pattern, entry.pattern + 2, strlen(entry.pattern) - 1);
    g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
    return *name || CLTAPE_FAIL(error, "the heading is empty; name a trace, or * for all");
}

static bool read_expected(struct cltape_expectation *expectation, char *word,
                          struct cltape_error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(g_strdelimit(word, "_ ", '-'), words[i].word) != 0)
            continue;
        expectation->expected = words[i].expected;
        expectation->verdict = words[i].verdict;
        return true;
    }
    return CLTAPE_FAIL(
        error, "expect takes pass, skip, flaky, fail, mismatch, crash or hang, not '%s'", word);
}

static bool is_condition(const char *key)
{
    for (enum cltape_key known = CLTAPE_FIRST_CONDITION; known < CLTAPE_KEY_recorded_os; known++)
        if (strcmp(key, cltape_key_name(known)) == 0)
            return true;
    return false;
}

static bool keep_once(char **text, const char *key, const char *value, struct cltape_error *error)
{
    if (*text || !*value)
        return CLTAPE_FAIL(error,
                           *text ? "%s is given twice; another device needs a heading of its own"
                                 : "%s has no value",
                           key);
    *text = g_strdup(value);
    return true;
}

static bool take_key(void *entries, const char *typed, const char *value, int line,
                     struct cltape_error *error)
{
    struct cltape_expectation_entry *entry = last_entry(entries);
    struct cltape_expectation *expectation = &entry->expectation;
    g_autofree char *key = g_strdelimit(g_ascii_strdown(typed, -1), "- ", '_');
    bool is_reason = strcmp(key, "reason") == 0;
    g_autofree char *word =
        cltape_setting_trim(is_reason ? CLTAPE_KEY_reason : CLTAPE_KEY_device, value);
    entry->last_line = line;
    if (is_condition(key))
        return cltape_rule_add_setting(entry->conditions, key, value, error);
    if (is_reason)
        return keep_once(&expectation->reason, key, word, error);
    if (strcmp(key, "target") == 0)
        return keep_once(&entry->target, key, word, error);
    if (strcmp(key, "tolerance") == 0)
        return keep_once(&expectation->tolerance, key, word, error) &&
               cltape_tolerance_parse(word, &(struct cltape_tolerance){0}, error);
    if (strcmp(key, "expect") == 0)
        return expectation->expected
                   ? CLTAPE_FAIL(error,
                                 "expect is given twice; another device needs a heading of its own")
                   : read_expected(expectation, word, error);
    return CLTAPE_FAIL(error,
                       "there is no key '%s'; use expect, tolerance, reason, target, or a "
                       "condition such as device, platform or version",
                       typed);
}

static bool end_entry(void *entries, struct cltape_error *error)
{
    const struct cltape_expectation_entry *entry = last_entry(entries);
    const struct cltape_expectation *expectation = &entry->expectation;
    if (!expectation->expected && !expectation->tolerance)
        return CLTAPE_FAIL(error, "[%s] needs expect or tolerance", entry->pattern);
    return expectation->reason || expectation->expected <= CLTAPE_EXPECT_PASS ||
           CLTAPE_FAIL(error, "[%s] needs a reason: say why it does not pass", entry->pattern);
}

struct cltape_expectations *cltape_expectations_parse(const char *path, char **lines,
                                                      struct cltape_error *error)
{
    static const struct cltape_ini_handlers handlers = {"blur.cltape", begin_entry, take_key,
                                                        end_entry};
    g_autoptr(cltape_expectations) expectations = g_new(struct cltape_expectations, 1);
    *expectations = (struct cltape_expectations){g_strdup(path), lines,
                                                 g_ptr_array_new_with_free_func(destroy_entry)};
    return cltape_ini_parse(lines, path, &handlers, expectations->entries, error)
               ? g_steal_pointer(&expectations)
               : NULL;
}

struct cltape_expectations *cltape_expectations_read(const char *path, bool may_be_absent,
                                                     struct cltape_error *error)
{
    char **lines = may_be_absent && !g_file_test(path, G_FILE_TEST_EXISTS)
                       ? g_new0(char *, 1)
                       : cltape_ini_lines(path, error);
    return lines ? cltape_expectations_parse(path, lines, error) : NULL;
}

void cltape_expectations_destroy(struct cltape_expectations *expectations)
{
    g_free(expectations->path);
    g_strfreev(expectations->lines);
    g_ptr_array_unref(expectations->entries);
    g_free(expectations);
}

static bool fits(const char *pattern, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);
    g_autofree char *wanted = g_utf8_normalize(pattern, -1, G_NORMALIZE_NFC);
    return g_pattern_match_simple(wanted, composed);
}

bool cltape_expectation_names(const struct cltape_expectation_entry *entry, const char *trace)
{
    g_autofree char *with_extension = g_strconcat(entry->pattern, ".cltape", NULL);
    return fits(entry->pattern, trace) || fits(with_extension, trace);
}

bool cltape_expectation_applies(const struct cltape_expectation_entry *entry,
                                const struct cltape_case *item, const struct cltape_device *device)
{
    if (!cltape_expectation_names(entry, item->trace) ||
        (entry->target && !fits(entry->target, item->target)))
        return false;
    return device ? cltape_rule_matches(entry->conditions,
                                        (struct cltape_subject){&device->platform_info,
                                                                &device->device_info,
                                                                CLTAPE_THIS_SYSTEM, NULL})
                  : !entry->conditions->settings->len;
}

struct cltape_expectation cltape_expectations_find(const struct cltape_expectations *expectations,
                                                   const struct cltape_case *item,
                                                   const struct cltape_device *device)
{
    struct cltape_expectation found = {0};
    for (guint i = 0; i < expectations->entries->len; i++) {
        const struct cltape_expectation_entry *entry = expectations->entries->pdata[i];
        if (!cltape_expectation_applies(entry, item, device))
            continue;
        char *tolerance =
            entry->expectation.tolerance ? entry->expectation.tolerance : found.tolerance;
        if (entry->expectation.expected || !found.expected)
            found = entry->expectation;
        found.tolerance = tolerance;
    }
    return found;
}

enum cltape_case_outcome cltape_expectation_judge(const struct cltape_expectation *expectation,
                                                  enum cltape_verdict verdict)
{
    enum cltape_expected expected = expectation->expected;
    if (verdict == CLTAPE_VERDICT_MATCH)
        return expected == CLTAPE_EXPECT_FAIL ? CLTAPE_CASE_UNEXPECTED_PASS : CLTAPE_CASE_PASS;
    if (verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return expected == CLTAPE_EXPECT_PASS ? CLTAPE_CASE_FAIL : CLTAPE_CASE_UNSUPPORTED;
    if (expected == CLTAPE_EXPECT_FLAKY)
        return CLTAPE_CASE_FLAKY;
    bool is_expected = expected == CLTAPE_EXPECT_FAIL &&
                       (!expectation->verdict || expectation->verdict == verdict);
    return is_expected ? CLTAPE_CASE_EXPECTED_FAIL : CLTAPE_CASE_FAIL;
}
