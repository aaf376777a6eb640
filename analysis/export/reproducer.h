/* Exports a trace as a C program that needs nothing of cltape.
 *
 * A replay first tells which types the outputs have and which of their bytes are uninitialised
 * (masks.h). The trace is then read in order, and each call becomes the statements
 * that repeat it and check its result (statements.c). Their arguments are written from the API
 * table (expressions.h), except those that stand for host memory (memory.h) or for sources and
 * included files (builds.h). The text gathers in a listing (listing.h), and bulk data goes to files
 * beside it. Last come main.c and a copy of kit/, the helpers that are the same in every program.
 * The kit compares as a replay does, but in code of its own, since it must build anywhere.
 *
 * One launch on buffers needs little of all that, and becomes one file (single_launch.h). */
#pragma once

#include "analysis/session.h"

struct cltape_export {
    const char *folder; /* which must be new or empty */
    const char *kit;    /* the folder with the files that every program gets */
    const char *target; /* for the replay that tells the outputs' types, or NULL */

    GPtrArray *warnings; /* the caller's; it gets texts that it must free */
    uint64_t outputs;    /* the number that the program checks */
};

/* Returns false if the session fails or the trace cannot be exported. The folder is then as it
 * was. */
bool cltape_export_reproducer(struct cltape_session *session, struct cltape_export *export);
