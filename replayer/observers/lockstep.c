#include "replayer/observers/lockstep.h"

#include "replayer/observers/line.h"
#include "replayer/observers/partner.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static struct cltape_observation *start(struct cltape_booking booking,
                                        struct cltape_lockstep_plan plan, int line, bool leads,
                                        struct cltape_error *error)
{
    struct cltape_partner partner = cltape_partner(plan, line, leads);
    return cltape_observation_start(booking, &partner.observer, error);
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
        bool is_left_alone = strstr(follower->findings.reason, CLTAPE_LINE_CLOSED) &&
                             leader->findings.verdict != CLTAPE_VERDICT_MATCH;
        g_autofree char *cause =
            cltape_findings_explain(&(is_left_alone ? leader : follower)->findings);
        g_strlcpy(result->shortfall, cause, sizeof result->shortfall);
    }
    return result;
}

struct cltape_lockstep *cltape_lockstep_run(struct cltape_booking leader,
                                            struct cltape_booking follower,
                                            struct cltape_lockstep_plan plan,
                                            struct cltape_error *error)
{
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
    /* The leader's keeper has inherited the follower's end, so closing it would tell it nothing. */
    shutdown(line[1], SHUT_RDWR);
    close(line[1]);
    if (!is_done)
        return NULL;
    bool has_found =
        cltape_observation_deviation(second, CLTAPE_DEPOSIT_FINDING, CLTAPE_FOUND_FAULT).verdict !=
        CLTAPE_VERDICT_MATCH;
    return has_found || cltape_observation_finish(first, error) ? gather(first, second) : NULL;
}

const struct cltape_deviation *cltape_lockstep_found(const struct cltape_lockstep *lockstep,
                                                     enum cltape_lockstep_finding kind)
{
    return lockstep && lockstep->findings[kind].verdict != CLTAPE_VERDICT_MATCH
               ? &lockstep->findings[kind]
               : NULL;
}
