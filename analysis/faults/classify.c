#include "analysis/faults/classify.h"

#include "analysis/faults/call_outcome.h"

#include <inttypes.h>

static enum cltape_target_class neither(char **reason, char *text)
{
    *reason = text;
    return CLTAPE_LIKE_NEITHER;
}

static enum cltape_target_class third_way(char **reason, const struct cltape_difference *difference)
{
    return neither(reason,
                   g_strdup_printf("it differs in another way: call %" PRIu64 " %s: %s",
                                   difference->call, difference->function, difference->message));
}

static enum cltape_target_class by_result(struct cltape_session *session,
                                          struct cltape_opened_target *opened,
                                          struct cltape_pair ends,
                                          const struct cltape_divergence *sought, char **reason)
{
    struct cltape_difference difference;
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        g_autofree struct cltape_lockstep *pass = cltape_diff_revisit(
            session, (struct cltape_pair){{ends.targets[role], opened}}, sought);
        if (!pass)
            return CLTAPE_NOT_JUDGED;
        const struct cltape_outcome *fault = &pass->findings[CLTAPE_FOUND_FAULT],
                                    *doubt = &pass->findings[CLTAPE_FOUND_DOUBT];
        if (!pass->has_reached_focus)
            return neither(
                reason,
                g_strdup(*pass->obstacle ? pass->obstacle : "the command's result cannot be read"));
        if (fault->verdict == CLTAPE_VERDICT_MATCH && doubt->verdict == CLTAPE_VERDICT_MATCH)
            return role == CLTAPE_GOOD ? CLTAPE_LIKE_GOOD : CLTAPE_LIKE_BAD;
        if (role != CLTAPE_GOOD)
            break;
        if (fault->verdict != CLTAPE_VERDICT_MATCH && (fault->fingerprint == sought->fingerprint ||
                                                       sought->verdict == CLTAPE_VERDICT_UNSTABLE))
            return CLTAPE_LIKE_BAD;
        difference = (fault->verdict == CLTAPE_VERDICT_MATCH ? doubt : fault)->difference;
    }
    return third_way(reason, &difference);
}

static enum cltape_target_class by_call_outcome(struct cltape_session *session,
                                                struct cltape_opened_target *opened,
                                                const struct cltape_divergence *sought,
                                                char **reason)
{
    g_autoptr(cltape_run) run =
        cltape_session_observe(session, opened, cltape_diff_observer(sought));
    if (!run)
        return CLTAPE_NOT_JUDGED;
    struct cltape_outcome call_outcome = cltape_call_outcome_at(run, sought->first.call);
    if (call_outcome.verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return neither(reason, cltape_findings_explain(&run->findings));
    if (cltape_call_outcome_agrees(&call_outcome, &sought->sides[CLTAPE_GOOD].call_outcome))
        return CLTAPE_LIKE_GOOD;
    if (cltape_call_outcome_agrees(&call_outcome, &sought->sides[CLTAPE_BAD].call_outcome))
        return CLTAPE_LIKE_BAD;
    if (call_outcome.verdict == CLTAPE_VERDICT_MATCH)
        return neither(reason, g_strdup("the call goes as recorded, unlike at either end"));
    return third_way(reason, &call_outcome.difference);
}

enum cltape_target_class cltape_classify_target(struct cltape_session *session,
                                                struct cltape_opened_target *opened,
                                                struct cltape_pair ends,
                                                const struct cltape_divergence *sought,
                                                char **reason)
{
    return sought->symptom == CLTAPE_WRONG_CALL_OUTCOME
               ? by_call_outcome(session, opened, sought, reason)
               : by_result(session, opened, ends, sought, reason);
}
