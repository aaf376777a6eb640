/* --update. The file is changed as text, so its comments and the user's entries stay. */
#include "analysis/suite/suite.h"

#include "analysis/traces/new_trace.h"
#include "replayer/harmless.h"
#include "replayer/text_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A pattern for just this text. What would mean something else becomes a wildcard. */
static char *literal(const char *text, const char *special)
{
    char *pattern = g_strdelimit(g_utf8_make_valid(text, -1), special, '?');
    for (char *at = pattern; *at; at++)
        if (g_ascii_iscntrl(*at) || (*at == ' ' && (at == pattern || !at[1])))
            *at = '?';
    return pattern;
}

static void put_condition(GString *out, const char *key, const struct cltape_value *info,
                          cl_uint name)
{
    g_autofree char *pattern = literal(cltape_info_text(info, name), "*|!;#^$\"'");
    g_string_append_printf(out, "%s = ^%s$\n", key, pattern);
}

static bool has_twin(const struct cltape_suite *suite, const struct cltape_case *item,
                     const struct cltape_device *device)
{
    const char *name = cltape_info_text(&device->device_info, CL_DEVICE_NAME);
    for (guint i = 0; i < suite->venues->len; i++) {
        const struct cltape_venue *venue = suite->venues->pdata[i];
        for (guint at = 0;
             venue != cltape_suite_venue(suite, item) && at < venue->survey->devices->len; at++) {
            const struct cltape_device *other = venue->survey->devices->pdata[at];
            if (other->is_selected &&
                g_str_equal(name, cltape_info_text(&other->device_info, CL_DEVICE_NAME)))
                return true;
        }
    }
    return false;
}

/* Without the driver's version, so that it outlasts an upgrade, which then shows a fix. */
static GString *heading_for(const struct cltape_suite *suite, const struct cltape_case *item,
                            const struct cltape_device *device)
{
    GString *out = g_string_new(NULL);
    g_autofree char *trace = literal(item->trace, "*]\\");
    g_autofree char *target = literal(item->target, "*;#\"'");
    g_string_printf(out, "[%s]\n", trace);
    if (device) {
        put_condition(out, "platform", &device->platform_info, CL_PLATFORM_NAME);
        put_condition(out, "device", &device->device_info, CL_DEVICE_NAME);
    }
    if (*target && (!device || has_twin(suite, item, device)))
        g_string_append_printf(out, "target = %s\n", target);
    return out;
}

static void put_lines(GString *out, char *const *lines, int first, int last)
{
    for (int line = first; line <= last && lines[line - 1]; line++)
        g_string_append_printf(out, "%s\n", lines[line - 1]);
}

/* The file's text without what an earlier update wrote under this heading. Gives that
 * entry's reason if the user has written it. */
static GString *without(const struct cltape_expectations *expectations, const GString *heading,
                        const char **reason)
{
    GString *text = g_string_new(NULL);
    int next = 1;
    for (guint i = 0; i < expectations->entries->len; i++) {
        const struct cltape_expectation_entry *entry = expectations->entries->pdata[i];
        g_autoptr(GString) own = g_string_new(NULL);
        put_lines(own, expectations->lines, entry->first_line, entry->last_line);
        if (!g_str_has_prefix(own->str, heading->str) ||
            !g_regex_match_simple("\\Aexpect = \\w+\n(reason = .*\n)?\\z", own->str + heading->len,
                                  G_REGEX_RAW, 0))
            continue;
        if (entry->expectation.reason &&
            !g_regex_match_simple("^call \\d+ ", entry->expectation.reason, G_REGEX_RAW, 0))
            *reason = entry->expectation.reason;
        put_lines(text, expectations->lines, next, entry->first_line - 1);
        next = entry->last_line + 1;
        next += expectations->lines[next - 1] && !*expectations->lines[next - 1];
    }
    put_lines(text, expectations->lines, next, G_MAXINT - 1);
    while (text->len && g_ascii_isspace(text->str[text->len - 1]))
        g_string_truncate(text, text->len - 1);
    return g_string_append(text, text->len ? "\n" : "");
}

static enum cltape_verdict verdict_of(const struct cltape_case *item)
{
    enum cltape_verdict verdict = CLTAPE_VERDICT_COUNT - 1;
    while (verdict && !g_str_equal(cltape_verdict_name(verdict), item->verdict))
        verdict--;
    return verdict;
}

static void put_expectation(GString *out, const struct cltape_case *item, const char *why)
{
    enum cltape_verdict verdict = verdict_of(item);
    g_autofree char *reason = g_strdelimit(cltape_harmless(why, -1), "\n", ' ');
    g_string_append_printf(out, "expect = %s\n",
                           verdict == CLTAPE_VERDICT_UNSTABLE      ? "flaky"
                           : verdict == CLTAPE_VERDICT_UNSUPPORTED ? "skip"
                           : verdict == CLTAPE_VERDICT_MATCH       ? "pass"
                                                                   : item->verdict);
    if (verdict != CLTAPE_VERDICT_MATCH)
        g_string_append_printf(out, "reason = %s\n", reason);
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
    const char *path = suite->expectations->path;
    const struct cltape_device *device = cltape_suite_device(suite, item);
    g_autoptr(GString) heading = heading_for(suite, item, device);
    g_autoptr(cltape_expectations) old = parse(path, before, error);
    const char *reason = item->message;
    g_autoptr(GString) text = old ? without(old, heading, &reason) : NULL;
    g_autoptr(cltape_expectations) rest = text ? parse(path, text, error) : NULL;
    if (!rest)
        return NULL;
    struct cltape_expectation expectation = cltape_expectations_find(rest, item, device);
    if (cltape_case_outcome_is_bad(cltape_expectation_judge(&expectation, verdict_of(item)))) {
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", heading->str);
        put_expectation(text, item, reason);
    }
    return g_steal_pointer(&text);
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
    return cltape_new_file_write(path, text, false, error);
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
