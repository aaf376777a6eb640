/* The targets that a triage can ask: those that the user names, the drivers that are installed, and
 * Oclgrind. An installed GPU is used only if no target is named, since nobody expects kernels to
 * run on a card that was not asked about. */
#pragma once

#include "analysis/session.h"

struct cltape_voter {
    char *target; /* as it is typed */
    char *name;   /* for sentences: its platform and the driver's version */
    struct cltape_device_list *device_list;
    const struct cltape_device *device; /* NULL if it has none that is usable */
    bool is_named, is_interpreter;
    bool is_dismissed;            /* it has a fault of its own, which nobody asked about */
    bool computes_rightly;        /* it has voted with the good side */
    struct cltape_replay *replay; /* of the whole trace; NULL until that is needed */
};

/* Returns them as cltape_voter: the bad target, the good one, other families, and Oclgrind last.
 * There is at least one. * `named` has a text or NULL for each role. Returns NULL if the session
 * fails. */
GPtrArray *cltape_voters_open(struct cltape_session *session, char *const *named);

/* Returns the voter after `previous`, or NULL. Start with NULL. */
struct cltape_voter *cltape_voters_next(GPtrArray *voters, const struct cltape_voter *previous);

#define CLTAPE_FOR_EACH_VOTER(voter, voters) \
    for (struct cltape_voter * (voter) = NULL; ((voter) = cltape_voters_next(voters, voter));)

/* Whether a voter's driver is a release or a build of the one with this platform info. */
static inline bool cltape_voter_is_of_family(const struct cltape_voter *voter,
                                             const struct cltape_value *platform_info)
{
    return voter->device &&
           cltape_platforms_share_vendor(&voter->device->platform_info, platform_info);
}

/* Returns a session for a trace on the voter, in which Oclgrind gives up early. */
struct cltape_session cltape_voter_session(struct cltape_session *session,
                                           const struct cltape_voter *voter,
                                           struct cltape_prescan *trace);

/* Returns the voter's replay of the whole trace, which is made once; NULL if the session fails. */
const struct cltape_replay *cltape_voter_replay(struct cltape_session *session,
                                                struct cltape_voter *voter);
