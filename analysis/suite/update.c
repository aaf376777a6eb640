/* Implements --update. For each case that was not as expected, it works out a proposal from the
 * case and its repeats, removes what earlier updates wrote for the case, and appends the proposal
 * if the remaining entries do not cover it. The file is changed as text, so its comments and the
 * user's entries stay. */
#include "analysis/suite/suite.h"

#include "analysis/suite/symptoms.h"
#include "common/output.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* The narrowest expectation that all the replays of one case meet. */
struct proposal {
    GPtrArray *replays; /* the case, and those of its repeats that gave a verdict */
    bool is_flaky;
    const char *expect;  /* as the file spells it */
    const char *message; /* of the first replay that has one */
    GString *symptoms;
};

static const struct cltape_case *replay_at(const struct proposal *proposal, guint index)
{
    return proposal->replays->pdata[index];
}

static bool has_one_verdict(const struct proposal *proposal)
{
    for (guint i = 1; i < proposal->replays->len; i++)
        if (!g_str_equal(replay_at(proposal, i)->verdict, replay_at(proposal, 0)->verdict))
            return false;
    return true;
}

static bool has_same_symptoms(const struct proposal *proposal, enum cltape_symptom_detail detail)
{
    g_autoptr(GString) first = g_string_new(NULL);
    cltape_symptoms_add(first, replay_at(proposal, 0)->symptoms, detail);
    for (guint i = 1; i < proposal->replays->len; i++) {
        g_autoptr(GString) other = g_string_new(NULL);
        cltape_symptoms_add(other, replay_at(proposal, i)->symptoms, detail);
        if (!g_string_equal(first, other))
            return false;
    }
    return true;
}

/* Differences that move from call to call would make a later replay `unstable`. Those that vary
 * only in their extent are steady: a lost write shows whatever was in the memory. */
static bool is_flaky(const struct proposal *proposal)
{
    enum cltape_verdict verdict = cltape_case_verdict(replay_at(proposal, 0));
    return !has_one_verdict(proposal) || verdict == CLTAPE_VERDICT_UNSTABLE ||
           (verdict == CLTAPE_VERDICT_MISMATCH &&
            !has_same_symptoms(proposal, CLTAPE_SYMPTOM_TO_CALL));
}

static enum cltape_symptom_detail steady_detail(const struct proposal *proposal)
{
    enum cltape_symptom_detail detail = CLTAPE_SYMPTOM_WHOLE;
    while (detail > CLTAPE_SYMPTOM_TO_ORIGIN &&
           (proposal->is_flaky || !has_same_symptoms(proposal, detail)))
        detail--;
    return detail;
}

static const char *word_for(const struct proposal *proposal)
{
    const struct cltape_case *first = replay_at(proposal, 0);
    if (proposal->is_flaky)
        return "flaky";
    if (cltape_case_verdict(first) != CLTAPE_VERDICT_MATCH)
        return first->verdict;
    return proposal->symptoms->len ? "partial" : "pass";
}

/* The case must outlive the proposal. */
static void propose(struct proposal *proposal, const struct cltape_case *item)
{
    *proposal = (struct proposal){g_ptr_array_new(), .message = "", .symptoms = g_string_new(NULL)};
    g_ptr_array_add(proposal->replays, (void *)item);
    for (guint i = 0; item->repeats && i < item->repeats->len; i++) {
        struct cltape_case *repeat = item->repeats->pdata[i];
        if (cltape_case_outcome_is_result(repeat->outcome))
            g_ptr_array_add(proposal->replays, repeat);
    }
    proposal->is_flaky = is_flaky(proposal);
    enum cltape_symptom_detail detail = steady_detail(proposal);
    for (guint i = 0; i < proposal->replays->len; i++) {
        cltape_symptoms_add(proposal->symptoms, replay_at(proposal, i)->symptoms, detail);
        if (!*proposal->message)
            proposal->message = replay_at(proposal, i)->message;
    }
    proposal->expect = word_for(proposal);
}

/* Returns false if the expectation already says as much as the proposal. An entry without a symptom
 * never does: it may be the very one that did not hold, on a device where everything fails. */
static bool is_needed(const struct proposal *proposal, const struct cltape_expectation *expectation)
{
    if (proposal->symptoms->len && !expectation->symptoms)
        return true;
    for (guint i = 0; i < proposal->replays->len; i++) {
        const struct cltape_case *replay = replay_at(proposal, i);
        if (cltape_case_outcome_is_bad(cltape_expectation_judge(
                expectation, cltape_case_verdict(replay), replay->symptoms)))
            return true;
    }
    return false;
}

/* A reason that an update writes begins with this, unless it begins with its call. */
#define OWN_REASON "Found by --update: "

/* Returns a pattern that matches this text. Each of the `special` characters, which would mean
 * something else, becomes a wildcard. */
static char *literal_pattern(const char *text, const char *special)
{
    char *pattern = g_strdelimit(g_utf8_make_valid(text, -1), special, '?');
    for (char *at = pattern; *at; at++)
        if (g_ascii_iscntrl(*at) || (*at == ' ' && (at == pattern || !at[1])))
            *at = '?';
    return pattern;
}

/* Returns such a pattern for the value of a key. Values are matched in their plain form, and the
 * INI reader also looks for comments and lists in them. */
static char *literal_value(const char *text)
{
    g_autofree char *plain = cltape_text_plain(text);
    g_autofree char *pattern = literal_pattern(plain, "*|!;#^$\"'`");
    g_autoptr(GRegex) signs = g_regex_new("/(?=[/*])|,(?= |$)", 0, 0, NULL);
    return g_regex_replace_literal(signs, pattern, -1, 0, "?", 0, NULL);
}

static void put_condition(GString *out, const char *key, const struct cltape_value *info,
                          cl_uint name)
{
    g_autofree char *pattern = literal_value(cltape_info_text(info, name));
    g_string_append_printf(out, "%s = ^%s$\n", key, pattern);
}

static bool is_on_another_target(const struct cltape_suite *suite, const struct cltape_case *item,
                                 const struct cltape_device *device)
{
    const char *name = cltape_info_text(&device->device_info, CL_DEVICE_NAME);
    for (guint i = 0; i < suite->targets->len; i++) {
        struct cltape_device_list *device_list = suite->targets->pdata[i];
        for (guint at = 0;
             device_list != cltape_suite_target(suite, item) && at < device_list->devices->len;
             at++) {
            const struct cltape_device *other = device_list->devices->pdata[at];
            if (other->is_selected &&
                g_str_equal(name, cltape_info_text(&other->device_info, CL_DEVICE_NAME)))
                return true;
        }
    }
    return false;
}

/* The heading leaves out the driver's version, so that the entry still applies after an upgrade and
 * a fix shows as an unexpected pass. */
static GString *heading_for(const struct cltape_suite *suite, const struct cltape_case *item,
                            const struct cltape_device *device)
{
    GString *out = g_string_new(NULL);
    g_autofree char *trace = literal_pattern(item->trace, "*]\\");
    g_autofree char *target = literal_value(item->target);
    g_string_printf(out, "[%s]\n", trace);
    if (device) {
        put_condition(out, "platform", &device->platform_info, CL_PLATFORM_NAME);
        put_condition(out, "device", &device->device_info, CL_DEVICE_NAME);
    }
    if (*target && (!device || is_on_another_target(suite, item, device)))
        g_string_append_printf(out, "target = %s\n", target);
    return out;
}

static void put_lines(GString *out, char *const *lines, int first, int last)
{
    for (int line = first; line <= last && lines[line - 1]; line++)
        g_string_append_printf(out, "%s\n", lines[line - 1]);
}

/* Tells whether the entry is exactly what an update writes under this heading, apart from its
 * reason. */
static bool is_from_update(const struct cltape_expectations *expectations,
                           const struct cltape_expectation_entry *entry, const GString *heading)
{
    g_autoptr(GString) own = g_string_new(NULL);
    put_lines(own, expectations->lines, entry->first_line, entry->last_line);
    return g_str_has_prefix(own->str, heading->str) &&
           g_regex_match_simple("\\Aexpect = \\w+\n((reason|symptom) = .*\n)*\\z",
                                own->str + heading->len, G_REGEX_RAW, 0);
}

static bool begins_with_call(const char *reason)
{
    return g_regex_match_simple("^call \\d+ ", reason, G_REGEX_RAW, 0);
}

/* What the user has written as a reason outlasts the entry, and so do the ways in which a flaky
 * case has failed before. */
static void inherit(struct proposal *proposal, const struct cltape_expectation *earlier,
                    const char **reason)
{
    if (earlier->reason && !begins_with_call(earlier->reason) &&
        !g_str_has_prefix(earlier->reason, OWN_REASON))
        *reason = earlier->reason;
    if (earlier->expected == CLTAPE_EXPECT_FLAKY && earlier->symptoms)
        cltape_symptoms_add(proposal->symptoms, earlier->symptoms, CLTAPE_SYMPTOM_WHOLE);
}

/* Returns the file's text without what earlier updates wrote under this heading. A steady result
 * does not remove a `flaky` entry, since the failure may come again. */
static GString *text_without_entries(const struct cltape_expectations *expectations,
                                     const GString *heading, struct proposal *proposal,
                                     const char **reason)
{
    GString *text = g_string_new(NULL);
    int next = 1;
    for (guint i = 0; i < expectations->entries->len; i++) {
        const struct cltape_expectation_entry *entry = expectations->entries->pdata[i];
        if (!is_from_update(expectations, entry, heading) ||
            (entry->expectation.expected == CLTAPE_EXPECT_FLAKY && !proposal->is_flaky))
            continue;
        inherit(proposal, &entry->expectation, reason);
        put_lines(text, expectations->lines, next, entry->first_line - 1);
        next = entry->last_line + 1;
        next += expectations->lines[next - 1] && !*expectations->lines[next - 1];
    }
    put_lines(text, expectations->lines, next, G_MAXINT - 1);
    while (text->len && g_ascii_isspace(text->str[text->len - 1]))
        g_string_truncate(text, text->len - 1);
    return g_string_append(text, text->len ? "\n" : "");
}

static void put_expectation(GString *out, const struct proposal *proposal, const char *users_reason)
{
    const char *why = users_reason ? users_reason : proposal->message;
    g_autofree char *reason = g_strdelimit(cltape_escape_controls(why, -1), "\n", ' ');
    g_auto(GStrv) symptoms = cltape_split_lines(proposal->symptoms->str);
    g_string_append_printf(out, "expect = %s\n", proposal->expect);
    if (*symptoms)
        g_string_append_printf(out, "reason = %s%s\n",
                               users_reason || begins_with_call(reason) ? "" : OWN_REASON, reason);
    for (char **symptom = symptoms; *symptom; symptom++)
        g_string_append_printf(out, "symptom = %s\n", *symptom);
}

static struct cltape_expectations *parse(const char *path, const GString *text,
                                         struct cltape_error *error)
{
    return cltape_expectations_parse(path, g_strsplit(text->str, "\n", 0), error);
}

/* Later entries win, so whatever is still wrong is put right at the end. */
static GString *with_case(const struct cltape_suite *suite, const GString *before,
                          const struct cltape_case *item, struct cltape_error *error)
{
    const char *path = suite->expectations->path, *reason = NULL;
    const struct cltape_device *device = cltape_suite_device(suite, item);
    struct proposal proposal;
    propose(&proposal, item);
    g_autoptr(GString) heading = heading_for(suite, item, device);
    g_autoptr(cltape_expectations) old = parse(path, before, error);
    g_autoptr(GString) text = old ? text_without_entries(old, heading, &proposal, &reason) : NULL;
    g_autoptr(cltape_expectations) rest = text ? parse(path, text, error) : NULL;
    if (rest) {
        struct cltape_expectation expectation = cltape_expectations_find(rest, item, device);
        if (is_needed(&proposal, &expectation)) {
            g_string_append_printf(text, "%s%s", text->len ? "\n" : "", heading->str);
            put_expectation(text, &proposal, reason);
        }
    }
    g_ptr_array_unref(proposal.replays);
    g_string_free(proposal.symptoms, true);
    return rest ? g_steal_pointer(&text) : NULL;
}

static bool has_windows_lines(const char *path)
{
    g_autofree char *text = cltape_text_file_read(path, &(struct cltape_error){""});
    return text && strstr(text, "\r\n");
}

/* The file is read anew, since another shard may have updated it. */
static bool update(const struct cltape_suite *suite, unsigned *changes, struct cltape_error *error)
{
    const char *path = suite->expectations->path;
    g_autoptr(cltape_expectations) present = cltape_expectations_read(path, true, error);
    if (!present)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    put_lines(text, present->lines, 1, G_MAXINT - 1);
    *changes = 0;
    for (guint i = 0; i < suite->cases->len; i++) {
        const struct cltape_case *item = suite->cases->pdata[i];
        if (item->outcome != CLTAPE_CASE_FAIL && item->outcome != CLTAPE_CASE_UNEXPECTED_PASS)
            continue;
        g_autoptr(GString) before = g_steal_pointer(&text);
        if (!(text = with_case(suite, before, item, error)))
            return false;
        ++*changes;
    }
    if (!*changes && g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (has_windows_lines(path))
        g_string_replace(text, "\n", "\r\n", 0);
    return cltape_output_file_write(path, CLTAPE_FILE_OTHER, CLTAPE_OUTPUT_PUBLIC, text, error);
}

/* The lock is on the folder, because the file is replaced. */
bool cltape_suite_update(const struct cltape_suite *suite, unsigned *changes,
                         struct cltape_error *error)
{
    g_autofree char *folder = g_path_get_dirname(suite->expectations->path);
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    bool is_done = update(suite, changes, error);
    close(lock);
    return is_done;
}
