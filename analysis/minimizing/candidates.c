#include "analysis/blessing/transcription.h"
#include "analysis/check/check.h"
#include "analysis/faults/call_outcome.h"
#include "analysis/minimizing/reduction.h"
#include "common/driver_memory.h"
#include "replayer/oclgrind/reports.h"

/* A reducer makes many loops endless, and each such candidate costs the whole time limit. So the
 * limit follows the runs that went well, of those that had new code to compile. */
static const double least_time_limit = 1, time_limit_factor = 3;

static bool goes_as_recorded(const struct cltape_run *run)
{
    return run->findings.verdict == CLTAPE_VERDICT_MATCH &&
           !cltape_log_count(run->log, CLTAPE_LOG_OUTCOME);
}

static struct cltape_run *transcribe(struct cltape_reducer *reducer, const struct cltape_edit *edit,
                                     const struct cltape_blessed_cut *candidate,
                                     enum cltape_role role)
{
    struct cltape_session *session = reducer->minimizer->session;
    struct cltape_replay_setup setup =
        cltape_session_setup(session, reducer->minimizer->pair.targets[role]);
    setup.prescan = candidate->prescan;
    double given = session->options.timeout, *longest = &reducer->run_seconds[role],
           start = cltape_events_now();
    if (*longest > 0)
        session->options.timeout = MIN(given, least_time_limit + time_limit_factor * *longest);
    struct cltape_task task = {CLTAPE_FILL_ZERO, .observer = CLTAPE_OBSERVE_TRANSCRIPT};
    g_autoptr(cltape_plan) plan = cltape_plan_prepare(setup, &session->error);
    struct cltape_run *run = plan ? cltape_run_make(plan, &task, &session->error) : NULL;
    session->options.timeout = given;
    reducer->minimizer->has_failed |= !run;
    if (run && edit->code && run->findings.verdict != CLTAPE_VERDICT_HANG &&
        (*longest > 0 || goes_as_recorded(run)))
        *longest = MAX(*longest, cltape_events_now() - start);
    return run;
}

/* Most candidates give the same bytes on both targets, which takes no facts to see. */
static bool may_differ(struct cltape_reducer *reducer, const struct cltape_edit *edit,
                       const struct cltape_blessed_cut *candidate)
{
    const struct cltape_divergence *sought = reducer->minimizer->sought;
    if (sought->verdict == CLTAPE_VERDICT_UNSTABLE || sought->verdict == CLTAPE_VERDICT_HANG)
        return true;
    g_autoptr(cltape_run) bad = transcribe(reducer, edit, candidate, CLTAPE_BAD);
    if (!bad || sought->kind == CLTAPE_WRONG_CALL_OUTCOME)
        return bad && !goes_as_recorded(bad);
    g_autoptr(cltape_run) good =
        goes_as_recorded(bad) ? transcribe(reducer, edit, candidate, CLTAPE_GOOD) : NULL;
    return good && goes_as_recorded(good) && cltape_transcript_is_changed(good, bad);
}

static bool bless(struct cltape_reducer *reducer, struct cltape_blessed_cut *candidate)
{
    struct cltape_minimizer *minimizer = reducer->minimizer;
    guint failed_calls = g_hash_table_size(candidate->prescan->recorded_results);
    minimizer->has_failed |= !cltape_blessed_cut_bless(candidate, minimizer->session,
                                                       minimizer->pair.targets[CLTAPE_GOOD]);
    return !minimizer->has_failed && !candidate->reason &&
           g_hash_table_size(candidate->prescan->recorded_results) == failed_calls;
}

/* Returns the last clause of a message, without the numbers of lines. Free it. */
static char *error_in(const char *message)
{
    const char *clause = g_strrstr(message, ": ");
    g_auto(GStrv) parts = g_strsplit_set(clause ? clause : "", "0123456789", 0);
    return g_strjoinv("", parts);
}

/* Any mistake makes a build fail, so a compiler must also give the same error. */
static bool fails_as_before(struct cltape_reducer *reducer,
                            const struct cltape_blessed_cut *candidate)
{
    struct cltape_minimizer *minimizer = reducer->minimizer;
    struct cltape_difference failure;
    if (!cltape_minimizer_fails_on_bad(minimizer, candidate, &failure))
        return false;
    g_autofree char *before = error_in(minimizer->failure.message),
                    *now = error_in(failure.message);
    return reducer->culprit->launch || g_str_equal(before, now);
}

static struct cltape_check *check(struct cltape_reducer *reducer,
                                  const struct cltape_blessed_cut *candidate)
{
    struct cltape_check *result =
        cltape_check_cut(reducer->minimizer->session, reducer->checker, candidate->prescan, NULL);
    reducer->minimizer->has_failed |= !result;
    return result;
}

static bool has_run_all_groups(const struct cltape_check *result)
{
    for (guint i = 0; i < result->coverage->len; i++) {
        const struct cltape_coverage *coverage = result->coverage->pdata[i];
        if (coverage->interpreted_groups < coverage->groups)
            return false;
    }
    return true;
}

static bool passes_check(struct cltape_reducer *reducer, const struct cltape_edit *edit,
                         const struct cltape_blessed_cut *candidate)
{
    g_autoptr(cltape_check) result = reducer->checker ? check(reducer, candidate) : NULL;
    return !reducer->checker || (result && !cltape_check_count_faults(result) &&
                                 result->unchecked->len <= reducer->unchecked &&
                                 cltape_check_count_interpreted(result) >= reducer->interpreted &&
                                 (!edit->cropped || has_run_all_groups(result)));
}

/* No check finds all that is undefined, but two ways of running such code seldom agree. */
static bool has_third_opinion(struct cltape_reducer *reducer,
                              const struct cltape_blessed_cut *candidate)
{
    if (!reducer->third_opinion)
        return true;
    struct cltape_minimizer *minimizer = reducer->minimizer;
    g_auto(cltape_session) session = cltape_session_derive(minimizer->session, candidate->prescan);
    bool asks_oclgrind = reducer->third_opinion == CLTAPE_OPINION_OF_OCLGRIND;
    g_autofree char *options =
        g_strjoin(" ", "-cl-opt-disable", session.options.build_options, NULL);
    if (!asks_oclgrind)
        session.options.build_options = options;
    g_autoptr(cltape_replay) replay = cltape_session_replay(
        &session, asks_oclgrind ? reducer->oclgrind : minimizer->pair.targets[CLTAPE_GOOD]);
    minimizer->has_failed |= !replay;
    return replay && replay->findings.verdict == CLTAPE_VERDICT_MATCH;
}

static bool counts(struct cltape_reducer *reducer, const struct cltape_edit *edit,
                   struct cltape_blessed_cut *candidate)
{
    return (!reducer->has_card || passes_check(reducer, edit, candidate)) &&
           may_differ(reducer, edit, candidate) && bless(reducer, candidate) &&
           fails_as_before(reducer, candidate) &&
           (reducer->has_card || passes_check(reducer, edit, candidate)) &&
           has_third_opinion(reducer, candidate) &&
           cltape_minimizer_passes_on_good(reducer->minimizer, candidate);
}

struct cltape_blessed_cut *cltape_candidate_judge(struct cltape_reducer *reducer,
                                                  struct cltape_edit edit, const char *path)
{
    struct cltape_minimizer *minimizer = reducer->minimizer;
    struct cltape_error *error = &minimizer->session->error;
    bool is_source = edit.code && !reducer->culprit->is_spirv;
    g_autoptr(GBytes) formatted = is_source ? cltape_source_accept(reducer, edit.code) : NULL;
    if (is_source && !(edit.code = formatted))
        return NULL;
    struct cltape_cut_result numbers = minimizer->best->written;
    minimizer->has_failed |=
        !cltape_edit_write(minimizer->graph, reducer->culprit, &edit, path, &numbers, error);
    if (minimizer->has_failed || !numbers.is_legal)
        return NULL;
    g_autoptr(cltape_blessed_cut) candidate = cltape_blessed_cut_open(path, numbers, error);
    minimizer->has_failed |= !candidate;
    return candidate && counts(reducer, &edit, candidate) ? g_steal_pointer(&candidate) : NULL;
}

static uint64_t count_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    uint64_t count = 0;
    for (char **line = lines; *line; line++)
        count += *g_strstrip(*line) != '\0';
    return count;
}

static void measure_code(const struct cltape_reducer *reducer)
{
    const struct cltape_culprit *culprit = reducer->culprit;
    struct cltape_reduction *result = reducer->minimizer->result;
    result->is_spirv = culprit->is_spirv;
    if (culprit->code)
        result->code_size = culprit->is_spirv ? g_bytes_get_size(culprit->code)
                                              : count_lines(cltape_culprit_source(culprit));
    result->code_size_before = MAX(result->code_size_before, result->code_size);
}

bool cltape_candidate_adopt(struct cltape_reducer *reducer, struct cltape_blessed_cut *candidate)
{
    struct cltape_minimizer *minimizer = reducer->minimizer;
    struct cltape_difference failure = minimizer->failure;
    if (candidate && !cltape_minimizer_adopt(minimizer, candidate, &failure))
        return false;
    struct cltape_culprit *culprit =
        cltape_culprit_find(minimizer->best->path, minimizer->best->written.subject,
                            minimizer->sought->first.kernel, &minimizer->session->error);
    minimizer->has_failed |= !culprit;
    if (!culprit)
        return false;
    cltape_culprit_destroy(reducer->culprit);
    reducer->culprit = culprit;
    measure_code(reducer);
    return true;
}

bool cltape_candidate_try(struct cltape_reducer *reducer, struct cltape_edit edit)
{
    g_autofree char *path = cltape_minimizer_next_path(reducer->minimizer);
    reducer->minimizer->result->candidates++;
    struct cltape_blessed_cut *candidate = cltape_candidate_judge(reducer, edit, path);
    return candidate && cltape_candidate_adopt(reducer, candidate);
}

/* A faulty candidate could hang a card, and with it the desktop. So a CPU is preferred for the
 * check, which then comes before all else. */
static void choose_checker(struct cltape_reducer *reducer, bool wants_check)
{
    struct cltape_minimizer *minimizer = reducer->minimizer;
    reducer->checker = minimizer->pair.targets[CLTAPE_GOOD];
    for (enum cltape_role role = CLTAPE_ROLE_COUNT; role-- > 0;) {
        if (cltape_device_is_cpu(minimizer->sought->sides[role].device))
            reducer->checker = minimizer->pair.targets[role];
        else
            reducer->has_card = true;
    }
    if (!wants_check || !reducer->culprit->launch)
        reducer->checker = NULL;
}

static bool check_first(struct cltape_reducer *reducer)
{
    g_autoptr(cltape_check) result = check(reducer, reducer->minimizer->best);
    if (!result)
        return false;
    if (cltape_check_count_faults(result)) {
        cltape_reducer_note(reducer, "nothing is reduced, since the program has a fault of its own "
                                     "there; --no-check reduces it all the same");
        return false;
    }
    reducer->interpreted = cltape_check_count_interpreted(result);
    reducer->unchecked = result->unchecked->len;
    if (reducer->interpreted || !reducer->unchecked)
        return true;
    const struct cltape_unchecked *first = result->unchecked->pdata[0];
    cltape_remarks_add(&reducer->minimizer->result->notes,
                       "the reduced kernel may have undefined behaviour, since Oclgrind cannot "
                       "check it: %s",
                       first->reason);
    return true;
}

static void find_third_opinion(struct cltape_reducer *reducer)
{
    g_autofree char *library = reducer->interpreted ? cltape_oclgrind_library() : NULL;
    struct cltape_error ignored;
    reducer->oclgrind = library ? cltape_device_list_open(library, true, &ignored) : NULL;
    reducer->third_opinion =
        reducer->oclgrind ? CLTAPE_OPINION_OF_OCLGRIND : CLTAPE_OPINION_WITHOUT_OPTIMISER;
    while (!has_third_opinion(reducer, reducer->minimizer->best))
        reducer->third_opinion = reducer->third_opinion == CLTAPE_OPINION_OF_OCLGRIND
                                     ? CLTAPE_OPINION_WITHOUT_OPTIMISER
                                     : CLTAPE_NO_THIRD_OPINION;
}

/* The size at first counts the headers, and is that of the formatted source if this is larger. */
static void measure_first(const struct cltape_reducer *reducer)
{
    struct cltape_reduction *result = reducer->minimizer->result;
    const struct cltape_recorded_program *program = cltape_program_table_find(
        &reducer->minimizer->best->prescan->program_table, reducer->culprit->program);
    for (guint i = 0; program && i < program->texts->len; i++)
        result->code_size_before += count_lines(program->texts->pdata[i]);
    measure_code(reducer);
    result->code_size = result->code_size_before;
}

bool cltape_candidates_begin(struct cltape_reducer *reducer, bool wants_check)
{
    choose_checker(reducer, wants_check);
    if (reducer->checker && !check_first(reducer))
        return false;
    if (reducer->checker)
        find_third_opinion(reducer);
    measure_first(reducer);
    return !reducer->minimizer->has_failed;
}
