#include "analysis/faults/resemblance.h"

#include "analysis/faults/conduct.h"

#include <inttypes.h>

static enum cltape_resemblance neither(char **reason, char *text)
{
    *reason = text;
    return CLTAPE_LIKE_NEITHER;
}

static enum cltape_resemblance third_way(char **reason, const struct cltape_difference *difference)
{
    return neither(reason,
                   g_strdup_printf("it differs in another way: call %" PRIu64 " %s: %s",
                                   difference->call, difference->function, difference->message));
}

static enum cltape_resemblance by_result(struct cltape_hunt *hunt, struct cltape_venue *venue,
                                         struct cltape_pair ends,
                                         const struct cltape_divergence *sought, char **reason)
{
    struct cltape_difference difference;
    for (enum cltape_role role = 0; role < CLTAPE_ROLE_COUNT; role++) {
        g_autofree struct cltape_lockstep *pass =
            cltape_diff_revisit(hunt, (struct cltape_pair){{ends.venues[role], venue}}, sought);
        if (!pass)
            return CLTAPE_NOT_JUDGED;
        const struct cltape_deviation *fault = &pass->findings[CLTAPE_FOUND_FAULT],
                                      *doubt = &pass->findings[CLTAPE_FOUND_DOUBT];
        if (!pass->has_reached_focus)
            return neither(reason,
                           g_strdup(*pass->shortfall ? pass->shortfall
                                                     : "the command's result cannot be read"));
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

static enum cltape_resemblance by_conduct(struct cltape_hunt *hunt, struct cltape_venue *venue,
                                          const struct cltape_divergence *sought, char **reason)
{
    g_autoptr(cltape_observation) run =
        cltape_hunt_observe(hunt, venue, cltape_diff_observer(sought));
    if (!run)
        return CLTAPE_NOT_JUDGED;
    struct cltape_deviation conduct = cltape_conduct_at(run, sought->first.call);
    if (conduct.verdict == CLTAPE_VERDICT_UNSUPPORTED)
        return neither(reason, cltape_findings_explain(&run->findings));
    if (cltape_conduct_agrees(&conduct, &sought->sides[CLTAPE_GOOD].conduct))
        return CLTAPE_LIKE_GOOD;
    if (cltape_conduct_agrees(&conduct, &sought->sides[CLTAPE_BAD].conduct))
        return CLTAPE_LIKE_BAD;
    if (conduct.verdict == CLTAPE_VERDICT_MATCH)
        return neither(reason, g_strdup("the call goes as recorded, unlike at either end"));
    return third_way(reason, &conduct.difference);
}

enum cltape_resemblance cltape_resemblance_of(struct cltape_hunt *hunt, struct cltape_venue *venue,
                                              struct cltape_pair ends,
                                              const struct cltape_divergence *sought, char **reason)
{
    return sought->symptom == CLTAPE_WRONG_CONDUCT ? by_conduct(hunt, venue, sought, reason)
                                                   : by_result(hunt, venue, ends, sought, reason);
}
