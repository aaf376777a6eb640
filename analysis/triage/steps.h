/* The steps of a triage; triage.h has the overview. Each function that returns a bool gives false
 * if the session fails. */
#pragma once

#include "analysis/reports/failures.h"
#include "analysis/triage/triage.h"

#include <inttypes.h>

#define CLTAPE_MORE_VOTERS                                                                       \
    "A driver of another family would decide it: install one such as rusticl, or name one with " \
    "--witness."

void cltape_triage_say(struct cltape_triage *triage, const char *format, ...) CLTAPE_PRINTF(2, 3);

/* Sets the blame and its sentence, and returns true. */
bool cltape_triage_conclude(struct cltape_triage *triage, enum cltape_blame blame,
                            const char *format, ...) CLTAPE_PRINTF(3, 4);

static inline const struct cltape_recorded_device *
cltape_triage_recorded(const struct cltape_triage *triage)
{
    return cltape_prescan_first_device(triage->session->prescan);
}

/* Returns the calls that failed when recorded, or NULL if the session fails. */
struct cltape_failures *cltape_triage_failures(struct cltape_triage *triage);

/* Whether a voter's driver is of the family that gave the trace's results. */
bool cltape_triage_is_recorded_family(const struct cltape_triage *triage,
                                      const struct cltape_voter *voter);

static inline const char *cltape_triage_name(const struct cltape_triage *triage,
                                             enum cltape_role role)
{
    return triage->sides[role] ? triage->sides[role]->name : "the recording";
}

static inline struct cltape_pair cltape_triage_pair(const struct cltape_triage *triage)
{
    const struct cltape_voter *bad = triage->sides[CLTAPE_BAD];
    return (struct cltape_pair){
        {triage->sides[CLTAPE_GOOD]->device_list, bad ? bad->device_list : NULL}};
}

/* Returns the difference in the command that began it. */
static inline const struct cltape_difference *
cltape_triage_cause(const struct cltape_triage *triage)
{
    return triage->found->origin.call ? &triage->found->origin : &triage->found->first;
}

static inline bool cltape_is_in_build(const struct cltape_difference *difference)
{
    const struct cltape_function *function = cltape_function_find(difference->function);
    return function && function->operation == CLTAPE_OP_BUILD;
}

/* search.c: sets `sides` and `found`, or else concludes. */
bool cltape_triage_search(struct cltape_triage *triage);

/* search.c: has the two sides change places, and compares them again. */
bool cltape_triage_swap(struct cltape_triage *triage);

/* blame.c: concludes from what the search has found. */
bool cltape_triage_blame(struct cltape_triage *triage);

/* blame.c: takes over a check, which may be NULL, and concludes if that has a fault. */
bool cltape_triage_blames_program(struct cltape_triage *triage, struct cltape_check *check);

/* agreement.c: concludes for a trace on which the voters agree. `has_rounded` if not bit for bit.
 */
bool cltape_triage_blame_agreement(struct cltape_triage *triage, bool has_rounded);

/* The families of drivers that take each view of the cut, apart from the two sides themselves. */
struct cltape_tally {
    unsigned for_good, for_bad, for_neither;
    bool changes_unoptimised[CLTAPE_ROLE_COUNT]; /* that side, with -cl-opt-disable */
    bool stays_unoptimised[CLTAPE_ROLE_COUNT];   /* for certain */
};

/* vote.c: has all other voters run the cut. */
bool cltape_triage_vote(struct cltape_triage *triage, struct cltape_tally *tally);

/* vote.c: adds the vote of the recording, which may take two replays of the whole trace. */
bool cltape_triage_ask_recording(struct cltape_triage *triage, struct cltape_tally *tally);

/* cures.c: sets `cure`, if there is one. */
bool cltape_triage_find_cure(struct cltape_triage *triage);

/* readme.c: returns the text for a bug tracker, or NULL if the session fails. `small` is the bad
 * side's replay of the finished trace, and `folder` has the other files. */
GString *cltape_triage_readme(struct cltape_triage *triage, const struct cltape_replay *small,
                              const char *folder);
