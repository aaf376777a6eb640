/* Reads a trace from front to back, and keeps a state in step with it. */
#pragma once

#include "format/trace/reader.h"
#include "model/state/state.h"

typedef struct cltape_walk {
    struct cltape_reader *reader;
    struct cltape_record record; /* the latest */
    struct cltape_state state;   /* with that record applied */
    bool skims, failed;
} cltape_walk;

/* `trackers` is a set of cltape_tracker flags. Returns NULL, with the error set, if the trace
 * cannot be read or is damaged anywhere. */
struct cltape_walk *cltape_walk_open(const char *path, unsigned trackers,
                                     struct cltape_error *error);

/* Accepts NULL. */
void cltape_walk_close(struct cltape_walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_walk, cltape_walk_close)

/* Moves to the next record. Returns false after the last one, and on an error, which also sets
 * `failed`. */
bool cltape_walk_next(struct cltape_walk *walk, struct cltape_error *error);

/* Lets the walk skip blocks, as cltape_reader_skim does. The state then lacks their objects. */
void cltape_walk_skim(struct cltape_walk *walk, uint64_t until_call);

/* Adds the kernel of the latest record's call to the state, if its block was skipped. */
bool cltape_walk_recall_kernel(struct cltape_walk *walk, struct cltape_error *error);
