#include "analysis/minimizing/minimizer.h"

#include "common/output.h"

enum {
    TRIES_IF_FLAKY = 8,
    RATE_SAMPLES = 10,
    MOST_RATE_SAMPLES = 50, /* while the failure has not shown again */
};

static bool is_in_the_same_place(const struct cltape_divergence *sought,
                                 const struct cltape_cut_result *written,
                                 const struct cltape_difference *first)
{
    /* A replay does not wait for each launch, so it cannot tell which of them printed a line. */
    if (sought->first.is_printed)
        return first->is_printed;
    if (*sought->synced_without && *sought->first.kernel && first->call >= written->subject)
        return first->call == written->subject || g_str_equal(first->kernel, sought->first.kernel);
    return first->call == written->subject ||
           (written->read_back && first->call == written->read_back);
}

/* A blessed trace expects the good target's outcome of each call, even a failure. */
static bool is_same_failure(const struct cltape_divergence *sought,
                            const struct cltape_cut_result *written,
                            const struct cltape_findings *findings, bool may_vary)
{
    const struct cltape_difference *first = &findings->first;
    bool differs = findings->verdict == CLTAPE_VERDICT_MISMATCH ||
                   (findings->verdict == CLTAPE_VERDICT_UNSTABLE && may_vary);
    if (!is_in_the_same_place(sought, written, first))
        return false;
    if (sought->first.is_printed)
        return differs;
    if (sought->kind != CLTAPE_WRONG_CALL_OUTCOME)
        return differs && first->is_data &&
               (sought->kind == CLTAPE_WRONG_OUTPUT || first->object == sought->first.object);
    if (sought->verdict == CLTAPE_VERDICT_CRASH)
        return findings->verdict == sought->verdict &&
               g_str_equal(first->message,
                           sought->sides[CLTAPE_BAD].call_outcome.difference.message);
    if (sought->verdict == CLTAPE_VERDICT_HANG)
        return findings->verdict == sought->verdict;
    return differs && !first->is_data && g_str_equal(first->actual.text, sought->first.actual.text);
}

static struct cltape_replay *replay_candidate(struct cltape_minimizer *minimizer,
                                              const struct cltape_blessed_cut *candidate,
                                              enum cltape_role role)
{
    struct cltape_replay_setup setup =
        cltape_session_setup(minimizer->session, minimizer->pair.targets[role]);
    setup.prescan = candidate->prescan;
    struct cltape_replay *replay = cltape_replay_run(setup, &minimizer->session->error);
    minimizer->has_failed |= !replay;
    return replay;
}

bool cltape_minimizer_reject(struct cltape_minimizer *minimizer, const char *role, const char *what)
{
    g_snprintf(minimizer->result->reason, sizeof minimizer->result->reason, "on the %s target: %s",
               role, what);
    return false;
}

bool cltape_minimizer_fails_on_bad(struct cltape_minimizer *minimizer,
                                   const struct cltape_blessed_cut *candidate,
                                   struct cltape_difference *failure)
{
    bool is_flaky = minimizer->sought->verdict == CLTAPE_VERDICT_UNSTABLE;
    for (unsigned tries = MAX(is_flaky ? TRIES_IF_FLAKY : 1, minimizer->session->repeat); tries > 0;
         tries--) {
        g_autoptr(cltape_replay) replay = replay_candidate(minimizer, candidate, CLTAPE_BAD);
        if (!replay)
            return false;
        *failure = replay->findings.first;
        if (is_same_failure(minimizer->sought, &candidate->written, &replay->findings, is_flaky))
            return true;
        cltape_minimizer_reject(minimizer, "bad",
                                *replay->findings.reason ? replay->findings.reason
                                : *failure->message      ? failure->message
                                                         : "it matches");
    }
    return false;
}

bool cltape_minimizer_passes_on_good(struct cltape_minimizer *minimizer,
                                     const struct cltape_blessed_cut *candidate)
{
    g_autoptr(cltape_replay) replay = replay_candidate(minimizer, candidate, CLTAPE_GOOD);
    return replay &&
           (replay->findings.verdict == CLTAPE_VERDICT_MATCH ||
            cltape_minimizer_reject(minimizer, "good", "it does not give the same results twice"));
}

bool cltape_minimizer_adopt(struct cltape_minimizer *minimizer,
                            struct cltape_blessed_cut *candidate,
                            const struct cltape_difference *failure)
{
    struct cltape_error *error = &minimizer->session->error;
    g_clear_pointer(&minimizer->best, cltape_blessed_cut_destroy);
    cltape_graph_destroy(minimizer->graph);
    minimizer->best = candidate;
    minimizer->failure = *failure;
    minimizer->fruitless_tries = 0;
    minimizer->graph = cltape_graph_create(candidate->path, candidate->written.subject, error);
    minimizer->has_failed =
        !minimizer->graph ||
        !cltape_output_file_copy(minimizer->path, CLTAPE_FILE_TRACE, candidate->path, error);
    if (minimizer->has_failed)
        return false;
    minimizer->result->time_limit = minimizer->session->options.timeout;
    minimizer->result->calls = candidate->written.calls;
    minimizer->result->failing_call = candidate->written.subject;
    minimizer->result->size = candidate->prescan->facts.file_size;
    return true;
}

char *cltape_minimizer_next_path(struct cltape_minimizer *minimizer)
{
    return g_strdup_printf("%s/cut-%u.cltape", minimizer->folder, ++minimizer->tries);
}

/* A candidate is adopted once it has failed, which does not show that it always does. */
void cltape_minimizer_measure_rate(struct cltape_minimizer *minimizer)
{
    struct cltape_reduction *result = minimizer->result;
    /* Each replay that hangs takes the whole time limit. */
    if (result->needs_diff || minimizer->sought->verdict == CLTAPE_VERDICT_HANG)
        return;
    unsigned wanted = MAX(RATE_SAMPLES, minimizer->session->repeat);
    while (!minimizer->has_failed &&
           result->runs < (result->failing_runs ? wanted : MAX(wanted, MOST_RATE_SAMPLES))) {
        cltape_session_progress(minimizer->session, "measuring how often it fails; run %u",
                                result->runs + 1);
        g_autoptr(cltape_replay) replay = replay_candidate(minimizer, minimizer->best, CLTAPE_BAD);
        result->runs += replay != NULL;
        result->failing_runs +=
            replay &&
            is_same_failure(minimizer->sought, &minimizer->best->written, &replay->findings, true);
    }
}
