#include "replayer/run/lockstep.h"

#include "replayer/compare/printed.h"
#include "replayer/observers/launch_text.h"
#include "replayer/observers/lockstep_peer.h"
#include "replayer/observers/lockstep_socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

bool cltape_lockstep_judges(const struct cltape_lockstep_plan *plan, uint64_t call,
                            const char *kernel)
{
    return (!plan->judged || plan->judged[call]) &&
           !(kernel && plan->ignored && g_hash_table_contains(plan->ignored, kernel));
}

static struct cltape_observation *start(struct cltape_replay_setup setup,
                                        struct cltape_lockstep_plan plan, int line, bool leads,
                                        struct cltape_error *error)
{
    struct cltape_lockstep_peer peer = cltape_lockstep_peer(plan, line, leads);
    return cltape_observation_start(setup, &peer.observer, error);
}

static struct cltape_lockstep *gather(const struct cltape_observation *leader,
                                      const struct cltape_observation *follower)
{
    struct cltape_lockstep *result = g_new0(struct cltape_lockstep, 1);
    for (uint64_t kind = 0; kind < CLTAPE_FOUND_KIND_COUNT; kind++)
        result->findings[kind] =
            cltape_observation_deviation(follower, CLTAPE_DEPOSIT_FINDING, kind);
    cltape_deposits_take(follower->deposits, CLTAPE_DEPOSIT_TOTALS, 0, &result->totals,
                         sizeof result->totals);
    result->has_reached_focus =
        g_hash_table_size(cltape_deposits_of(follower->deposits, CLTAPE_DEPOSIT_FOCUS));
    if (follower->findings.verdict != CLTAPE_VERDICT_MATCH) {
        bool is_left_alone = strstr(follower->findings.reason, CLTAPE_PEER_ENDED) &&
                             leader->findings.verdict != CLTAPE_VERDICT_MATCH;
        g_autofree char *cause =
            cltape_findings_explain(&(is_left_alone ? leader : follower)->findings);
        g_strlcpy(result->shortfall, cause, sizeof result->shortfall);
    }
    return result;
}

/* Gives the kind of difference between two launches' texts, or the count of kinds for none. */
static enum cltape_lockstep_finding weigh_texts(struct cltape_replay_setup setup, bool is_exact,
                                                const struct cltape_launch_text *expected,
                                                const struct cltape_launch_text *actual,
                                                struct cltape_deviation *deviation)
{
    struct cltape_printed_pair pair = {expected->text, actual->text, &setup.prescan->program_table,
                                       is_exact ? NULL : &setup.options->tolerance};
    struct cltape_difference *difference = &deviation->difference;
    enum cltape_lockstep_finding kind = CLTAPE_FOUND_FAULT;
    enum cltape_verdict verdict = cltape_printed_compare(&pair, &actual->printer, difference);
    if (verdict == CLTAPE_VERDICT_MATCH && pair.tolerance) {
        pair.tolerance = NULL;
        kind = CLTAPE_FOUND_DRIFT;
        if (cltape_printed_compare(&pair, &actual->printer, difference) == CLTAPE_VERDICT_MISMATCH)
            verdict = CLTAPE_VERDICT_MISMATCH;
    }
    if (verdict == CLTAPE_VERDICT_MATCH)
        return CLTAPE_FOUND_KIND_COUNT;
    const char *doubt = verdict == CLTAPE_VERDICT_UNSUPPORTED ? difference->message
                        : *actual->doubt                      ? actual->doubt
                                                              : expected->doubt;
    g_strlcpy(deviation->doubt, doubt, sizeof deviation->doubt);
    deviation->verdict = CLTAPE_VERDICT_MISMATCH;
    deviation->fingerprint = g_str_hash(difference->message);
    return kind == CLTAPE_FOUND_FAULT && *doubt ? CLTAPE_FOUND_DOUBT : kind;
}

static void judge_text(struct cltape_lockstep *result, struct cltape_replay_setup setup,
                       bool is_exact, const struct cltape_launch_text *expected,
                       const struct cltape_launch_text *actual)
{
    struct cltape_deviation deviation = {0};
    uint64_t call = actual->printer.call;
    enum cltape_lockstep_finding kind = weigh_texts(setup, is_exact, expected, actual, &deviation);
    result->totals.compared += g_bytes_get_size(expected->text) || g_bytes_get_size(actual->text);
    result->totals.drifted += kind == CLTAPE_FOUND_DRIFT;
    if (kind == CLTAPE_FOUND_KIND_COUNT ||
        (cltape_lockstep_found(result, kind) && result->findings[kind].difference.call <= call))
        return;
    result->findings[kind] = deviation;
    if (kind != CLTAPE_FOUND_FAULT)
        return;
    result->totals.first_suspect = actual->first_call == call ? 0 : actual->first_call;
    result->totals.last_suspect = actual->first_call == call ? 0 : call;
}

/* Both sides mark the same launches, for as long as both last. */
static void compare_printf(struct cltape_lockstep *result, struct cltape_replay_setup setup,
                           const struct cltape_lockstep_plan *plan,
                           const struct cltape_observation *leader,
                           const struct cltape_observation *follower)
{
    g_autoptr(GArray) expected = cltape_launch_texts_of(leader);
    g_autoptr(GArray) actual = cltape_launch_texts_of(follower);
    if (!expected || !actual) {
        g_strlcpy(result->shortfall, "the kernels print too much to compare",
                  sizeof result->shortfall);
        return;
    }
    for (guint i = 0; i < MIN(expected->len, actual->len); i++) {
        const struct cltape_launch_text *one =
                                            &g_array_index(expected, struct cltape_launch_text, i),
                                        *other =
                                            &g_array_index(actual, struct cltape_launch_text, i);
        const struct cltape_deviation *fault = cltape_lockstep_found(result, CLTAPE_FOUND_FAULT);
        uint64_t call = other->printer.call;
        if (call != one->printer.call || (fault && fault->difference.call < call))
            return;
        if ((plan->focus && plan->focus != call) ||
            !cltape_lockstep_judges(plan, call, g_intern_string(other->printer.kernel)))
            continue;
        result->has_reached_focus |= plan->focus == call;
        judge_text(result, setup, plan->is_exact, one, other);
    }
}

struct cltape_lockstep *cltape_lockstep_run(struct cltape_replay_setup leader,
                                            struct cltape_replay_setup follower,
                                            struct cltape_lockstep_plan plan,
                                            struct cltape_error *error)
{
    /* What the two print would come mixed, and with marks in it. */
    struct cltape_replay_options options = *leader.options;
    options.is_quiet = true;
    leader.options = follower.options = &options;
    int line[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) != 0) {
        cltape_error_set(error, "cannot connect two workers: %s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(cltape_observation) first = start(leader, plan, line[0], true, error);
    close(line[0]);
    g_autoptr(cltape_observation) second =
        first ? start(follower, plan, line[1], false, error) : NULL;
    bool is_done = second && cltape_observation_finish(second, error);
    /* The leader's supervisor has inherited the follower's end, so closing it would tell it
     * nothing. */
    shutdown(line[1], SHUT_RDWR);
    close(line[1]);
    if (!is_done)
        return NULL;
    bool has_found =
        cltape_observation_deviation(second, CLTAPE_DEPOSIT_FINDING, CLTAPE_FOUND_FAULT).verdict !=
        CLTAPE_VERDICT_MATCH;
    if ((!has_found || plan.compares_printf) && !cltape_observation_finish(first, error))
        return NULL;
    struct cltape_lockstep *result = gather(first, second);
    if (plan.compares_printf)
        compare_printf(result, leader, &plan, first, second);
    return result;
}

const struct cltape_deviation *cltape_lockstep_found(const struct cltape_lockstep *lockstep,
                                                     enum cltape_lockstep_finding kind)
{
    return lockstep && lockstep->findings[kind].verdict != CLTAPE_VERDICT_MATCH
               ? &lockstep->findings[kind]
               : NULL;
}
