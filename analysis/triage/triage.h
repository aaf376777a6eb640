/* Goes from a trace to a bug report, in four steps:
 *
 *     search.c    finds a command that differs between two voters (voters.h), or from the recording
 *     blame.c     decides whose fault that is, with `check` and with the vote in vote.c
 *                 (agreement.c takes its place if nothing differs)
 *     cures.c     looks for a rule that cures a driver's fault, and proves it on the whole trace
 *     triage.c    shrinks the fault, and writes the folder; readme.c words the text for a tracker
 *
 * A wrong blame is worse than none. The side that the user calls good is only where the search
 * begins: if the vote goes against it, the two sides change places and are judged again. Each step
 * adds a sentence to the evidence. */
#pragma once

#include "analysis/check/result.h"
#include "analysis/faults/recording.h"
#include "analysis/minimizing/minimize.h"
#include "analysis/triage/voters.h"

enum cltape_blame {
    CLTAPE_BLAME_UNKNOWN,
    CLTAPE_BLAME_NONE,
    CLTAPE_BLAME_ROUNDING,
    CLTAPE_BLAME_PROGRAM,
    CLTAPE_BLAME_DRIVER,
    CLTAPE_BLAME_COUNT
};

extern const char *const cltape_blame_names[CLTAPE_BLAME_COUNT];

struct cltape_triage_request {
    char *const *targets; /* by role, as typed; either may be NULL */
    const char *folder;   /* which must be new or empty */
    const char *kit;      /* as for an export */
    double seconds;       /* of which the reduction gets the rest; 0 for no reduction */
};

struct cltape_cure {
    char *rule;                          /* the text of its file; NULL if none was found */
    char *sentence;                      /* that says what it does */
    const struct cltape_voter *fallback; /* that it needs, or NULL */
};

typedef struct cltape_triage {
    struct cltape_session *session;
    struct cltape_triage_request request;
    GPtrArray *voters;

    enum cltape_blame blame;
    char *conclusion;    /* one sentence */
    GPtrArray *evidence; /* sentences */
    guint first_vote;    /* the index of the first that is about a vote */

    /* These are NULL unless something differs. A bad side that stays NULL is the recording. */
    struct cltape_voter *sides[CLTAPE_ROLE_COUNT];
    struct cltape_divergence *found;

    bool is_judged;        /* something differs for certain, or it is certain that nothing does */
    bool has_lone_overrun; /* one driver alone writes beyond a buffer */
    struct cltape_check *check; /* that shows the program's faults, or NULL */
    char *record_command;       /* for a recording that would tell more, or NULL */

    /* The rest is for a driver's fault. */
    struct cltape_prescan *cut; /* the first small trace that shows it */
    struct cltape_cure cure;
    struct cltape_reduction reduction;
    int interruption; /* the signal that ended the reduction, or 0 */
    bool has_reproducer;
    GPtrArray *notes; /* on the reproducer */
    struct cltape_cleaner *scratch;
} cltape_triage;

/* Writes the folder. If the user interrupts a reduction, that has the best result so far. Returns
 * NULL if the session fails, and the folder is then as it was. */
struct cltape_triage *cltape_triage_run(struct cltape_session *session,
                                        struct cltape_triage_request request);
void cltape_triage_destroy(struct cltape_triage *triage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_triage, cltape_triage_destroy)

/* Returns the target at fault as it is typed, "recording", or NULL if no driver is. */
const char *cltape_triage_culprit(const struct cltape_triage *triage);
