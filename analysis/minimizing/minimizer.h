/* What the parts of a minimization share; minimize.h has the overview. */
#pragma once

#include "analysis/blessing/blessed_cut.h"
#include "analysis/minimizing/minimize.h"

struct cltape_minimizer {
    struct cltape_session *session;
    struct cltape_pair pair;
    const struct cltape_divergence *sought;
    const char *path;
    struct cltape_reduction *result;
    const char *folder; /* for the cuts that are tried */
    unsigned tries;

    struct cltape_blessed_cut *best;
    struct cltape_graph *graph;       /* of the best; at first of the whole trace */
    struct cltape_difference failure; /* of the best */
    double seconds;                   /* that the first cut took to make */
    unsigned fruitless_tries;
    bool has_failed;
};

/* The functions that judge a candidate return false if the session fails too, and then set
 * `has_failed`. */

/* Keeps the reason why a candidate is no good, and returns false. */
bool cltape_minimizer_reject(struct cltape_minimizer *minimizer, const char *role,
                             const char *what);

/* Whether it fails on the bad target as the whole trace does. `*failure` gets the difference. */
bool cltape_minimizer_fails_on_bad(struct cltape_minimizer *minimizer,
                                   const struct cltape_blessed_cut *candidate,
                                   struct cltape_difference *failure);

bool cltape_minimizer_passes_on_good(struct cltape_minimizer *minimizer,
                                     const struct cltape_blessed_cut *candidate);

/* Takes over a candidate as the best, and copies it to the user's file. */
bool cltape_minimizer_adopt(struct cltape_minimizer *minimizer,
                            struct cltape_blessed_cut *candidate,
                            const struct cltape_difference *failure);

/* Returns a new path for a candidate. Free it. */
char *cltape_minimizer_next_path(struct cltape_minimizer *minimizer);

/* Replays the best several times on the bad target, and counts the failures. */
void cltape_minimizer_measure_rate(struct cltape_minimizer *minimizer);

/* cuts.c: tries ever larger cuts, from a single launch to the whole trace, until one shows the
 * failure. */
bool cltape_minimizer_cut(struct cltape_minimizer *minimizer, uint64_t failing_call);

/* cuts.c: these drop calls from the best, and replace its inputs with zeroes. */
void cltape_minimizer_drop_calls(struct cltape_minimizer *minimizer);
void cltape_minimizer_blank_inputs(struct cltape_minimizer *minimizer);
