#include "analysis/results/cases.h"

#include <inttypes.h>
#include <string.h>

const char *cltape_case_outcome_name(enum cltape_case_outcome outcome)
{
    static const char *const names[CLTAPE_CASE_OUTCOME_COUNT] = {
        "not-run",       "pass",  "fail",        "error", "unexpected-pass",
        "expected-fail", "flaky", "unsupported", "skip",  "no-device"};
    return names[outcome];
}

bool cltape_case_outcome_is_bad(enum cltape_case_outcome outcome)
{
    return outcome == CLTAPE_CASE_PENDING || outcome == CLTAPE_CASE_FAIL ||
           outcome == CLTAPE_CASE_ERROR || outcome == CLTAPE_CASE_UNEXPECTED_PASS;
}

bool cltape_case_outcome_is_result(enum cltape_case_outcome outcome)
{
    return outcome != CLTAPE_CASE_PENDING && outcome != CLTAPE_CASE_ERROR &&
           outcome != CLTAPE_CASE_NO_DEVICE;
}

const char *cltape_case_text(const char *text)
{
    return g_intern_string(text ? text : "");
}

struct cltape_case *cltape_case_create(const char *trace, const char *target)
{
    struct cltape_case *item = g_new0(struct cltape_case, 1);
    item->trace = cltape_case_text(trace);
    item->target = cltape_case_text(target);
    item->key = item->origin = item->verdict = item->device = item->message = "";
    item->symptoms = item->left_out = item->notes = item->reason = item->report = "";
    return item;
}

void cltape_case_destroy(void *data)
{
    struct cltape_case *item = data;
    g_clear_pointer(&item->repeats, g_ptr_array_unref);
    g_free(item);
}

char **cltape_split_lines(const char *text)
{
    g_auto(GStrv) all = g_strsplit(text, "\n", 0);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (char **line = all; *line; line++)
        if (**line)
            g_strv_builder_add(lines, *line);
    return g_strv_builder_end(lines);
}

enum cltape_verdict cltape_case_verdict(const struct cltape_case *item)
{
    enum cltape_verdict verdict = CLTAPE_VERDICT_COUNT - 1;
    while (verdict && !g_str_equal(cltape_verdict_name(verdict), item->verdict))
        verdict--;
    return verdict;
}

const char *cltape_case_target_name(const struct cltape_case *item)
{
    return *item->target ? item->target : *item->device ? item->device : "no device";
}

char *cltape_case_describe(const struct cltape_case *item)
{
    if (item->outcome == CLTAPE_CASE_PENDING)
        return g_strdup("the run ended before it");
    if (item->outcome == CLTAPE_CASE_SKIP)
        return g_strdup(item->reason);
    if (item->outcome == CLTAPE_CASE_UNEXPECTED_PASS)
        return g_strdup_printf("it matches, which is not expected (%s); --update takes that back",
                               item->reason);
    if (item->outcome == CLTAPE_CASE_NO_DEVICE)
        return g_strdup(item->message);
    GString *text = g_string_new(item->outcome == CLTAPE_CASE_UNSUPPORTED ? "" : item->verdict);
    g_string_append_printf(text, "%s%s", text->len && *item->message ? ": " : "", item->message);
    enum cltape_verdict verdict = cltape_case_verdict(item);
    bool is_failure = item->outcome == CLTAPE_CASE_FAIL;
    if (*item->reason && !strstr(item->reason, item->message) && item->outcome != CLTAPE_CASE_PASS)
        g_string_append_printf(text,
                               is_failure ? " (not what the expectations name: %s)"
                                          : " (the expectations say: %s)",
                               item->reason);
    else if (is_failure &&
             (verdict == CLTAPE_VERDICT_MATCH || verdict == CLTAPE_VERDICT_UNSUPPORTED))
        g_string_append(text, " (if that is as it should be, --update makes it expected)");
    return g_string_free(text, false);
}

static void put_labelled(GString *out, const char *label, const char *text)
{
    g_auto(GStrv) lines = cltape_split_lines(text);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "%s: %s\n", label, *line);
}

/* A pass says nothing about the code that stayed as it was recorded. */
static void put_doubts_on_sources(GString *out, const char *notes)
{
    g_auto(GStrv) lines = cltape_split_lines(notes);
    for (char **line = lines; *line; line++)
        if (g_regex_match_simple("^--sources: (?!replaced: |\\d+ replaced)", *line, G_REGEX_RAW, 0))
            put_labelled(out, "note", *line);
}

char *cltape_case_details(const struct cltape_case *item)
{
    GString *details = g_string_new(NULL);
    put_labelled(details, "left out", item->left_out);
    if (item->outcome == CLTAPE_CASE_FAIL)
        put_labelled(details, "symptom", item->symptoms);
    if (item->outcome == CLTAPE_CASE_FAIL && cltape_case_verdict(item) != CLTAPE_VERDICT_MATCH)
        put_labelled(details, "note", item->notes);
    else
        put_doubts_on_sources(details, item->notes);
    return g_string_free(details, false);
}

void cltape_origin_add(GString *origin, const char *name, const char *value)
{
    g_autofree char *hash =
        value ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, value, -1) : NULL;
    if (hash)
        g_string_append_printf(origin, "%s=%.16s\n", name, hash);
}

bool cltape_origin_is_sharded(const char *origin)
{
    return strstr(origin, CLTAPE_ORIGIN_SHARDS "=");
}

bool cltape_origin_is_whole(const char *origin)
{
    return *origin && !cltape_origin_is_sharded(origin);
}

static char *find_unshared(const char *origin, const char *other, bool is_strict)
{
    g_auto(GStrv) lines = cltape_split_lines(origin);
    g_auto(GStrv) others = cltape_split_lines(other);
    for (char **line = lines; *line; line++) {
        bool must_agree = is_strict || g_str_has_prefix(*line, CLTAPE_ORIGIN_RUN "=") ||
                          g_str_has_prefix(*line, CLTAPE_ORIGIN_TRACES "=");
        if (must_agree && !g_strv_contains((const char *const *)others, *line))
            return g_strndup(*line, strcspn(*line, "="));
    }
    return NULL;
}

/* The cases in a results file of version 1 have no origin. */
char *cltape_origins_compare(const char *first, const char *second, bool is_strict)
{
    if (!*first != !*second)
        return is_strict ? g_strdup("version of cltape") : NULL;
    char *name = find_unshared(first, second, is_strict);
    return name ? name : find_unshared(second, first, is_strict);
}

static bool was_replayed(const struct cltape_case *item)
{
    enum cltape_verdict verdict = cltape_case_verdict(item);
    return verdict != CLTAPE_VERDICT_NONE && verdict != CLTAPE_VERDICT_UNSUPPORTED;
}

/* One shard may rightly have no case for one of its targets, so only a whole suite is checked
 * target by target. */
struct cltape_suite_totals cltape_suite_totals(const GPtrArray *cases, uint64_t missing,
                                               bool is_whole)
{
    struct cltape_suite_totals totals = {cases, .counts[CLTAPE_CASE_PENDING] = missing};
    g_autoptr(GHashTable) busy = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < cases->len; i++) {
        const struct cltape_case *item = cases->pdata[i];
        totals.counts[item->outcome]++;
        totals.partial_passes += item->outcome == CLTAPE_CASE_PASS && *item->left_out;
        if (was_replayed(item))
            g_hash_table_add(busy, (void *)item->target);
    }
    for (guint i = 0; i < cases->len && !totals.idle_target; i++) {
        const struct cltape_case *item = cases->pdata[i];
        if (item->outcome == CLTAPE_CASE_NO_DEVICE ||
            (is_whole ? !g_hash_table_contains(busy, item->target) : !g_hash_table_size(busy)))
            totals.idle_target = item->target;
    }
    return totals;
}

enum cltape_suite_state cltape_suite_state(const struct cltape_suite_totals *totals)
{
    if (totals->counts[CLTAPE_CASE_ERROR])
        return CLTAPE_SUITE_BROKEN;
    for (enum cltape_case_outcome outcome = 0; outcome < CLTAPE_CASE_OUTCOME_COUNT; outcome++)
        if (totals->counts[outcome] && cltape_case_outcome_is_bad(outcome))
            return CLTAPE_SUITE_FAILED;
    return totals->idle_target ? CLTAPE_SUITE_IDLE : CLTAPE_SUITE_PASSED;
}

const char *cltape_suite_state_name(enum cltape_suite_state state)
{
    static const char *const names[] = {"pass", "fail", "error", "unsupported"};
    return names[state];
}

char *cltape_suite_shortfall(const struct cltape_suite_totals *totals)
{
    uint64_t pending = totals->counts[CLTAPE_CASE_PENDING];
    if (pending)
        return g_strdup_printf("%" PRIu64 " case%s not run: a shard is missing, or was interrupted",
                               pending, pending == 1 ? " was" : "s were");
    if (!totals->idle_target)
        return NULL;
    return g_strconcat(totals->counts[CLTAPE_CASE_NO_DEVICE] ? "some cases found no working device"
                                                             : "nothing could be replayed",
                       *totals->idle_target ? " on " : "", totals->idle_target, NULL);
}

char *cltape_suite_describe_counts(const struct cltape_suite_totals *totals)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64 " pass", totals->counts[CLTAPE_CASE_PASS]);
    if (totals->partial_passes)
        g_string_append_printf(text, " (%" PRIu64 " in part)", totals->partial_passes);
    for (enum cltape_case_outcome outcome = CLTAPE_CASE_PASS + 1;
         outcome < CLTAPE_CASE_OUTCOME_COUNT; outcome++)
        if (totals->counts[outcome])
            g_string_append_printf(text, ", %" PRIu64 " %s", totals->counts[outcome],
                                   cltape_case_outcome_name(outcome));
    return g_string_free(text, false);
}
