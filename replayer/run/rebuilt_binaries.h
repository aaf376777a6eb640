/* --programs-from: binaries for this driver, built from the sources in another trace, in place of
 * those whose sources this trace lacks. */
#pragma once

#include "replayer/run/run.h"

struct cltape_rebuilt_binary {
    GBytes *binary;
    bool is_guess; /* the other trace was not seen to make the recorded binary */
};

/* Gives the job's pairings their loans, and the programs of `prescan` their texts. Whatever those
 * builds adapt goes into `findings`. `*failure` gets why a binary may have none; free it.
 * A failure is bad input. */
bool cltape_loans_arrange(const struct cltape_job *job, struct cltape_prescan *prescan,
                          struct cltape_findings *findings, char **failure,
                          struct cltape_error *error);

static inline const struct cltape_rebuilt_binary *
cltape_rebuilt_binary_find(const struct cltape_pairing *pairing, cltape_id program)
{
    return pairing->rebuilt_binaries
               ? g_hash_table_lookup(pairing->rebuilt_binaries, cltape_pointer(program))
               : NULL;
}
