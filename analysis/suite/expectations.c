#include "analysis/suite/expectations.h"

#include "analysis/suite/symptoms.h"
#include "common/ini_file.h"
#include "common/patterns.h"
#include "replayer/plan/options.h"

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
    {"unsupported", CLTAPE_EXPECT_FAIL, CLTAPE_VERDICT_UNSUPPORTED},
    {"unstable", CLTAPE_EXPECT_FLAKY, 0},
    {"partial", CLTAPE_EXPECT_PARTIAL, 0},
    {"incomplete", CLTAPE_EXPECT_PARTIAL, 0},
};

static void destroy_entry(void *data)
{
    struct cltape_expectation_entry *entry = data;
    g_free(entry->pattern);
    g_strfreev(entry->targets);
    g_strfreev(entry->ignored_kernels);
    cltape_rule_destroy(entry->conditions);
    g_free(entry->expectation.tolerance);
    g_free(entry->expectation.symptoms);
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
    return CLTAPE_FAIL(error,
                       "expect takes pass, partial, skip, flaky, fail, mismatch, crash, hang or "
                       "unsupported, not '%s'",
                       word);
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

/* A target has commas between its own parts, so only one before a space looks like a list. */
static bool read_targets(struct cltape_expectation_entry *entry, const char *value,
                         struct cltape_error *error)
{
    if (entry->targets || strstr(value, ", "))
        return CLTAPE_FAIL(error, "target takes one line, with | between alternatives");
    entry->targets = g_regex_split_simple(" *\\| *", value, 0, 0);
    return *value || CLTAPE_FAIL(error, "target has no value");
}

static bool add_symptom(struct cltape_expectation *expectation, const char *pattern,
                        struct cltape_error *error)
{
    g_autofree char *earlier = expectation->symptoms;
    expectation->symptoms = g_strconcat(earlier ? earlier : "", pattern, "\n", NULL);
    return *pattern || CLTAPE_FAIL(error, "symptom has no value");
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
    if (strcmp(key, "symptom") == 0 || strcmp(key, "symptoms") == 0)
        return add_symptom(expectation, word, error);
    if (strcmp(key, "target") == 0)
        return read_targets(entry, word, error);
    if (strcmp(key, "ignore_kernel") == 0 || strcmp(key, "ignore_kernels") == 0)
        return cltape_kernel_names_add(&entry->ignored_kernels, word) ||
               CLTAPE_FAIL(error, "%s has no value", key);
    if (strcmp(key, "tolerance") == 0)
        return keep_once(&expectation->tolerance, key, word, error) &&
               cltape_tolerance_parse(word, &(struct cltape_tolerance){0}, error);
    if (strcmp(key, "expect") == 0)
        return expectation->expected
                   ? CLTAPE_FAIL(error,
                                 "expect is given twice; another device needs a heading of its own")
                   : read_expected(expectation, word, error);
    return CLTAPE_FAIL(
        error,
        "there is no key '%s'; use expect, symptom, tolerance, ignore_kernel, reason, target, or a "
        "condition such as device, platform or version",
        typed);
}

static bool end_entry(void *entries, struct cltape_error *error)
{
    const struct cltape_expectation_entry *entry = last_entry(entries);
    const struct cltape_expectation *expectation = &entry->expectation;
    if (!expectation->expected && !expectation->tolerance && !entry->ignored_kernels)
        return CLTAPE_FAIL(error, "[%s] needs expect, tolerance or ignore_kernel", entry->pattern);
    if (expectation->symptoms && expectation->expected < CLTAPE_EXPECT_PARTIAL)
        return CLTAPE_FAIL(error, "[%s] has a symptom, so it needs an expect such as mismatch",
                           entry->pattern);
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

static bool says(const char *text, const char *expression)
{
    return g_regex_match_simple(expression, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

char *cltape_expectations_locate(const char *folder, struct cltape_error *error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autofree char *found = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!says(name, "^ *expectations? *\\.ini(\\.ini|\\.txt)* *$"))
            continue;
        if (found) {
            cltape_error_set(error,
                             "%s has both %s and %s; keep one, or name it with --expectations",
                             folder, found, name);
            return NULL;
        }
        found = g_strdup(name);
    }
    return g_build_filename(folder, found ? found : "expectations.ini", NULL);
}

bool cltape_expectations_resemble(const char *name)
{
    return says(name, "e[xs]c?[ep]{2}c?t?\\w*ion|^expect(ed|s)?\\.ini");
}

struct cltape_expectations *cltape_expectations_read(const char *path, bool may_be_absent,
                                                     struct cltape_error *error)
{
    char **lines = may_be_absent && !g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)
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

char *cltape_expectation_explain_mismatch(const struct cltape_expectation_entry *entry,
                                          const struct cltape_case *item,
                                          const struct cltape_device *device)
{
    if (entry->targets && !cltape_patterns_match(
                              entry->targets, (const char *[]){item->target, NULL}, CLTAPE_WHOLE)) {
        g_autofree char *wanted = g_strjoinv(" | ", entry->targets);
        return g_strdup_printf("'target = %s' does not hold for '%s'", wanted, item->target);
    }
    if (!device)
        return entry->conditions->settings->len ? g_strdup("no device was chosen") : NULL;
    return cltape_rule_explain_mismatch(
        entry->conditions, (struct cltape_subject){&device->platform_info, &device->device_info,
                                                   CLTAPE_THIS_SYSTEM, NULL});
}

bool cltape_expectation_applies(const struct cltape_expectation_entry *entry,
                                const struct cltape_case *item, const struct cltape_device *device)
{
    if (!cltape_expectation_names(entry, item->trace))
        return false;
    g_autofree char *mismatch = cltape_expectation_explain_mismatch(entry, item, device);
    return !mismatch;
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

char **cltape_expectations_ignored_kernels(const struct cltape_expectations *expectations,
                                           const struct cltape_case *item,
                                           const struct cltape_device *device, char **given)
{
    char **names = g_strdupv(given);
    for (guint i = 0; i < expectations->entries->len; i++) {
        const struct cltape_expectation_entry *entry = expectations->entries->pdata[i];
        if (entry->ignored_kernels && cltape_expectation_applies(entry, item, device))
            for (char **name = entry->ignored_kernels; *name; name++)
                cltape_kernel_names_add(&names, *name);
    }
    return names;
}

/* Tells whether a reason has the error's name, or says that this function or a build fails. */
static bool tells_of_error(const char *reason, const char *error, const char *function)
{
    static const char failed_build[] =
        "(\\bfail(s|ed)? to|\\b(can)?not|n't) (be )?(buil[dt]|compiled?|link(ed)?)\\b|"
        "\\b(builds?|compiler?|compilation|link|linker) (fail|error|reject)";
    g_autofree char *named = g_regex_escape_string(error, -1);
    g_autofree char *failed_call =
        g_strdup_printf("\\b%s\\b|\\b%s\\W+(fail|returned|refuse|reject|error)", named, function);
    return says(reason, failed_call) ||
           (says(error, "^CL_(BUILD|COMPILE|LINK)_") && says(reason, failed_build));
}

/* A call that fails ends the replay before it gets to the results that an entry is usually about,
 * so the entry covers it only if its reason mentions it. */
static bool hides_error(const char *reason, const char *symptoms)
{
    g_autofree char *error = NULL, *function = NULL;
    return cltape_symptoms_find_error(symptoms, &error, &function) &&
           !tells_of_error(reason, error, function);
}

/* An entry without a symptom may still say where the case fails, since a reason that was copied
 * from a report begins with the call. Only a mismatch is held to that call: the place of a crash or
 * of a flaky failure varies. */
static bool fits_reason(const struct cltape_expectation *expectation, const char *symptoms)
{
    const char *reason = expectation->reason;
    if (hides_error(reason, symptoms))
        return false;
    if (expectation->verdict != CLTAPE_VERDICT_MISMATCH ||
        !g_regex_match_simple("^call \\d+ cl\\w+:", reason, G_REGEX_RAW, 0))
        return true;
    g_autofree char *call = g_strndup(reason, strcspn(reason, ":"));
    return cltape_symptoms_are_named(symptoms, expectation->verdict, call);
}

/* What was not tested is accepted only where an entry says so in its expect or its symptoms. */
static bool fits_verdict(const struct cltape_expectation *expectation, enum cltape_verdict verdict)
{
    bool is_untested = verdict == CLTAPE_VERDICT_MATCH || verdict == CLTAPE_VERDICT_UNSUPPORTED;
    if (expectation->expected == CLTAPE_EXPECT_PARTIAL)
        return verdict == CLTAPE_VERDICT_MATCH;
    if (expectation->expected < CLTAPE_EXPECT_FLAKY)
        return false;
    return expectation->verdict ? expectation->verdict == verdict
                                : !is_untested || expectation->symptoms;
}

static bool covers(const struct cltape_expectation *expectation, enum cltape_verdict verdict,
                   const char *symptoms)
{
    return fits_verdict(expectation, verdict) &&
           (expectation->symptoms
                ? cltape_symptoms_are_named(symptoms, verdict, expectation->symptoms)
                : fits_reason(expectation, symptoms));
}

enum cltape_case_outcome cltape_expectation_judge(const struct cltape_expectation *expectation,
                                                  enum cltape_verdict verdict, const char *symptoms)
{
    enum cltape_expected expected = expectation->expected;
    bool is_match = verdict == CLTAPE_VERDICT_MATCH;
    if (is_match && expected == CLTAPE_EXPECT_FAIL)
        return CLTAPE_CASE_UNEXPECTED_PASS;
    if (is_match && !*symptoms)
        return expected == CLTAPE_EXPECT_PARTIAL ? CLTAPE_CASE_UNEXPECTED_PASS : CLTAPE_CASE_PASS;
    if (!covers(expectation, verdict, symptoms))
        return CLTAPE_CASE_FAIL;
    if (is_match)
        return CLTAPE_CASE_PASS;
    if (expected == CLTAPE_EXPECT_FLAKY)
        return CLTAPE_CASE_FLAKY;
    return verdict == CLTAPE_VERDICT_UNSUPPORTED ? CLTAPE_CASE_UNSUPPORTED
                                                 : CLTAPE_CASE_EXPECTED_FAIL;
}
