/* Makes a regression test of a trace whose recorded outputs may be wrong. */
#pragma once

#include "analysis/session.h"

/* Free its texts. */
struct cltape_regression {
    char *device;       /* whose results it has now; or NULL */
    char *correction;   /* how the first of those differs from the recorded one; or NULL */
    char *obstacle;     /* why nothing was written; or NULL */
    bool is_unstorable; /* that is a change which no trace can hold, on any target */
    GPtrArray *changes; /* the caller's; gets a sentence for each that the trace stores */
    bool checks_outputs;
    bool computes_with_fresh_memory;
    unsigned varying_objects; /* that were never read, and are left out */
};

/* The new trace is written only if it matches on that target. False if the session fails. */
bool cltape_regression_make(struct cltape_session *session, struct cltape_opened_target *opened,
                            const char *path, struct cltape_regression *result);
