#include "replayer/run/rebuilt_binaries.h"

#include "replayer/plan/device_map.h"
#include "replayer/plan/replacements.h"

#include <string.h>

struct match {
    struct cltape_recorded_program *borrower;
    const struct cltape_recorded_program *lender;
    bool is_guess;
};

struct deal {
    const struct cltape_job *job;
    const struct cltape_prescan *other;
    GArray *matches;
    struct cltape_findings *findings;
    char **failure;
};

static bool can_lend(const struct cltape_recorded_program *program)
{
    return program->options && program->made_from != CLTAPE_FROM_BINARY &&
           program->made_from != CLTAPE_BUILT_IN;
}

static bool has_made(const struct cltape_recorded_program *lender,
                     const struct cltape_recorded_program *borrower)
{
    for (guint i = 0; i < lender->hashes->len; i++)
        for (guint j = 0; j < borrower->hashes->len; j++)
            if (g_array_index(lender->hashes, uint64_t, i) ==
                g_array_index(borrower->hashes, uint64_t, j))
                return true;
    return false;
}

/* 0 unless it has all the kernels. A finished program is better than a part of one. */
static int likeness(const struct cltape_recorded_program *lender,
                    const struct cltape_recorded_program *borrower)
{
    const char *const *kernel = cltape_program_kernels(borrower);
    if (!*kernel)
        return 0;
    for (; *kernel; kernel++)
        if (!g_strv_contains(cltape_program_kernels(lender), *kernel))
            return 0;
    return 1 + (g_strcmp0(lender->options, borrower->options) == 0) +
           2 * (lender->made_from == CLTAPE_FROM_LINK);
}

static bool is_same_code(const struct cltape_recorded_program *a,
                         const struct cltape_recorded_program *b)
{
    return a->options == b->options && a->texts->len && a->texts->len == b->texts->len &&
           memcmp(a->texts->pdata, b->texts->pdata, a->texts->len * sizeof(void *)) == 0;
}

static struct match find_lender(const GPtrArray *programs, struct cltape_recorded_program *borrower)
{
    struct match best = {borrower, NULL, true};
    int best_likeness = 0;
    for (guint i = 0; i < programs->len; i++) {
        const struct cltape_recorded_program *lender = programs->pdata[i];
        if (can_lend(lender) && has_made(lender, borrower))
            return (struct match){borrower, lender, lender->builds > 1};
        int own = can_lend(lender) ? likeness(lender, borrower) : 0;
        if (own > best_likeness)
            best.lender = lender;
        else if (own && own == best_likeness && best.lender && !is_same_code(lender, best.lender))
            best.lender = NULL;
        best_likeness = MAX(best_likeness, own);
    }
    return best;
}

static void find_matches(struct deal *deal, struct cltape_program_table *program_table)
{
    g_autoptr(GPtrArray) own = cltape_program_table_list(program_table);
    g_autoptr(GPtrArray) others = cltape_program_table_list(&deal->other->program_table);
    for (guint i = 0; i < own->len; i++) {
        struct cltape_recorded_program *program = own->pdata[i];
        if (!program->is_tied || cltape_replacement_find(&deal->job->playback.plan, program->id))
            continue;
        struct match match = find_lender(others, program);
        if (!match.lender)
            continue;
        g_array_append_val(deal->matches, match);
        cltape_program_table_adopt(program_table, program, match.lender);
    }
}

static void destroy_loan(void *rebuilt)
{
    g_bytes_unref(((struct cltape_rebuilt_binary *)rebuilt)->binary);
    g_free(rebuilt);
}

/* Returns the ids of the other trace's programs that are to be built. */
static GArray *list_lenders(const struct deal *deal)
{
    GArray *ids = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < deal->matches->len; i++) {
        cltape_id id = g_array_index(deal->matches, struct match, i).lender->id;
        if (g_hash_table_add(listed, cltape_pointer(id)))
            g_array_append_val(ids, id);
    }
    return ids;
}

static void collect(const struct deal *deal, const struct cltape_log *log,
                    struct cltape_pairing *pairing)
{
    pairing->rebuilt_binaries = g_hash_table_new_full(NULL, NULL, NULL, destroy_loan);
    for (guint i = 0; i < deal->matches->len; i++) {
        const struct match *match = &g_array_index(deal->matches, struct match, i);
        GBytes *binary = cltape_log_find(log, CLTAPE_LOG_BINARY, match->lender->id);
        if (!binary)
            continue;
        /* The log's bytes are read-only and may not be aligned, so a driver gets a copy. */
        struct cltape_rebuilt_binary rebuilt = {
            g_bytes_new(g_bytes_get_data(binary, NULL), g_bytes_get_size(binary)), match->is_guess};
        g_hash_table_insert(pairing->rebuilt_binaries, cltape_pointer(match->borrower->id),
                            g_memdup2(&rebuilt, sizeof rebuilt));
    }
}

static void take_findings(const struct deal *deal, const struct cltape_findings *theirs)
{
    const char *path = deal->job->playback.plan.options->programs_from;
    for (size_t i = 0; i < CLTAPE_MOST_RULES; i++)
        deal->findings->fired_rules[i] |= theirs->fired_rules[i];
    for (uint32_t i = 0; i < theirs->adaptations.count; i++)
        if (theirs->adaptations.lines[i].call)
            cltape_remarks_add(&deal->findings->adaptations, "in %s: %s", path,
                               theirs->adaptations.lines[i].text);
    if (theirs->verdict == CLTAPE_VERDICT_MATCH)
        return;
    g_free(*deal->failure);
    *deal->failure =
        g_strdup_printf("the programs of %s do not build here: %s", path,
                        theirs->first.message[0] ? theirs->first.message : theirs->reason);
    cltape_remarks_add(&deal->findings->notes, "%s", *deal->failure);
}

static bool borrow(struct deal *deal, struct cltape_pairing *pairing, struct cltape_error *error)
{
    const struct cltape_replay_options *options = deal->job->playback.plan.options;
    bool is_fallback = pairing == deal->job->playback.plan.fallback;
    g_autoptr(cltape_device_map) cast = cltape_device_map_create(deal->other, options);
    cltape_device_map_confine(cast, pairing->device);
    struct cltape_job job = {options->programs_from,
                             is_fallback ? options->fallback->target : deal->job->target,
                             .playback.plan = cltape_device_map_plan(cast)};
    g_autoptr(GArray) lenders = list_lenders(deal);
    job.playback.task =
        (struct cltape_task){.observer = CLTAPE_OBSERVE_BINARIES, .numbers = lenders};
    g_autoptr(cltape_attempt) attempt = cltape_attempt_make(&job, error);
    g_bytes_unref(job.printed);
    cltape_log_unref(job.log);
    if (attempt) {
        take_findings(deal, &attempt->findings);
        collect(deal, attempt->log, pairing);
    }
    return attempt;
}

/* The recorded device takes the recorded binaries, which are best unless something is to change. */
static bool wants_loans(const struct cltape_playback *playback,
                        const struct cltape_pairing *pairing)
{
    return !pairing->is_identical || playback->plan.options->build_options ||
           pairing->quirks.keys & CLTAPE_COMPILER_KEYS;
}

bool cltape_loans_arrange(const struct cltape_job *job, struct cltape_prescan *prescan,
                          struct cltape_findings *findings, char **failure,
                          struct cltape_error *error)
{
    const struct cltape_playback *playback = &job->playback;
    const char *path = playback->plan.options->programs_from;
    g_autoptr(cltape_prescan) other = cltape_prescan_create(path, error);
    if (!other)
        return false;
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(struct match));
    struct deal deal = {job, other, matches, findings, failure};
    find_matches(&deal, &prescan->program_table);
    *failure = g_strdup_printf(
        "%s has no source that is sure to be theirs; record it with --from-source", path);

    for (size_t i = 0;
         matches->len && i < playback->plan.pairing_count + (playback->plan.fallback != NULL); i++)
        if (wants_loans(playback, &playback->plan.pairings[i]) &&
            !borrow(&deal, &playback->plan.pairings[i], error))
            return false;
    return true;
}
