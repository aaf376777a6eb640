/* Makes a regression test of a trace whose recorded outputs may be wrong. */
#pragma once

#include "analysis/session.h"

/* The caller frees its texts and `lacking_facts`. */
struct cltape_regression_test {
    char *device;             /* whose results it has now; or NULL */
    char *correction;         /* how the first of those differs from the recorded one; or NULL */
    char *reason;             /* why nothing was written; or NULL */
    bool is_unstorable;       /* the reason is a change that no trace can hold, on any target */
    GPtrArray *changes;       /* the caller's; gets a sentence for each that the trace stores */
    GPtrArray *lacking_facts; /* a sentence for each program whose facts it lacks; or NULL */
    bool checks_outputs;
    bool uses_uninitialised_memory;
    unsigned varying_objects; /* that were never read, and are left out */
};

/* Blesses the session's trace, and writes it to `path` only if it then matches at least twice on
 * that target. A deep trace stays deep. Returns false if the session fails. */
bool cltape_regression_test_make(struct cltape_session *session,
                                 struct cltape_device_list *device_list, const char *path,
                                 bool is_deep, struct cltape_regression_test *result);
