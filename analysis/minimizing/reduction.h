/* Shrinks the program, the launch and the data of a trace whose calls are minimal already.
 *
 *     reduction.c    the steps in their order, and those that change the launch and its data
 *     source.c       cltape's own steps on the source: flattening, and dropping unused parameters
 *     reducers.c     C-Vise and spirv-reduce, which propose candidates by the hundred
 *     candidates.c   whether a candidate counts
 *     edit.c         the trace of a candidate
 *
 * A reducer soon finds code whose behaviour is undefined, on which any two drivers differ. So a
 * candidate counts only if it fails as before, and is as clean as the program was: by clang's
 * warnings, by `check`, and by a third opinion that agrees with the good target. */
#pragma once

#include "analysis/minimizing/edit.h"
#include "analysis/minimizing/minimizer.h"

/* Goes on from the minimizer's best trace. What stands in the way goes into the result's notes. */
void cltape_reduce(struct cltape_minimizer *minimizer, const struct cltape_minimize_goal *goal);

/* The rest is for those parts. */

struct cltape_reducer {
    struct cltape_minimizer *minimizer;
    struct cltape_culprit *culprit; /* of the best trace */
    double deadline;
    void (*show_progress)(const char *text); /* the session's, which shows nothing meanwhile */

    char **clang;    /* the command that gives a source's warnings */
    char *warnings;  /* that it gave at first; NULL if it gave no answer */
    char *formatter; /* the path of clang-format, or NULL */

    double run_seconds[CLTAPE_ROLE_COUNT]; /* the longest that a candidate has taken, or 0 */

    /* These are set by cltape_candidates_begin. */
    bool has_card;                      /* undefined behaviour must not get as far as a target */
    struct cltape_device_list *checker; /* the target of each check; NULL if none is made */
    unsigned interpreted, unchecked;    /* kernels and reasons, in the first check */
    struct cltape_device_list *oclgrind;
    enum {
        CLTAPE_NO_THIRD_OPINION,
        CLTAPE_OPINION_OF_OCLGRIND,
        CLTAPE_OPINION_WITHOUT_OPTIMISER
    } third_opinion;
};

/* Whether there is time left, and the session has not failed. */
bool cltape_reducer_goes_on(const struct cltape_reducer *reducer);

void cltape_reducer_note(const struct cltape_reducer *reducer, const char *note);
void cltape_reducer_show_progress(const struct cltape_reducer *reducer, const char *step);

/* candidates.c: finds out how clean the best trace is. Returns false if it has faults. */
bool cltape_candidates_begin(struct cltape_reducer *reducer, bool wants_check);

/* candidates.c: writes the edit to `path`, and returns it blessed if it counts, or else NULL. */
struct cltape_blessed_cut *cltape_candidate_judge(struct cltape_reducer *reducer,
                                                  struct cltape_edit edit, const char *path);

/* candidates.c: takes over a candidate that counts, as the best. With NULL, it only takes note that
 * the best has changed. */
bool cltape_candidate_adopt(struct cltape_reducer *reducer, struct cltape_blessed_cut *candidate);

/* candidates.c: judges an edit, and adopts it if it counts. */
bool cltape_candidate_try(struct cltape_reducer *reducer, struct cltape_edit edit);

/* source.c: makes one program of the culprit's, without what its kernel does not need. Returns
 * false if there is no source that can be reduced. */
bool cltape_source_flatten(struct cltape_reducer *reducer);

/* source.c: drops the parameters that the kernel does not use, and then their objects. */
void cltape_source_drop_parameters(struct cltape_reducer *reducer);

/* source.c: whether a source may be worth compiling, by its brackets and the kernel's parameters.
 */
bool cltape_source_is_plausible(const struct cltape_reducer *reducer, const char *source);

/* source.c: returns the source formatted, or NULL if clang finds new fault with it. */
GBytes *cltape_source_accept(const struct cltape_reducer *reducer, GBytes *source);

enum cltape_reducer_passes {
    CLTAPE_PASSES_ON_LINES,
    CLTAPE_PASSES_ON_TOKENS,
};

/* reducers.c: runs the reducer that fits the code, until it is done or a share of the time is up.
 * Returns false if that is not installed. */
bool cltape_reducers_run(struct cltape_reducer *reducer, enum cltape_reducer_passes passes);
