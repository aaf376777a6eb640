/* Writes a trace as a C program that needs nothing of cltape. */
#pragma once

#include "analysis/session.h"

struct cltape_export {
    const char *folder; /* which must be new or empty */
    const char *kit;    /* the folder with the files that every program gets */
    const char *target; /* for the replay that tells the outputs' types, or NULL */

    GPtrArray *warnings; /* gets texts that it must free */
    uint64_t outputs;    /* that the program checks */
};

/* After a failure, which is bad input, the folder is as it was. */
bool cltape_export_reproducer(struct cltape_session *session, struct cltape_export *export);
