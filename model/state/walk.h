/* Reads a trace from front to back, and keeps the state in step with it. */
#pragma once

#include "format/trace/reader.h"
#include "model/state/state.h"

struct cltape_walk {
    struct cltape_reader *reader;
    struct cltape_record record; /* the latest */
    struct cltape_state state;   /* with that record applied */
    bool skims, failed;
};

/* NULL if the trace cannot be read, or is damaged anywhere. */
struct cltape_walk *cltape_walk_open(const char *path, struct cltape_error *error);

/* Accepts NULL. */
void cltape_walk_close(struct cltape_walk *walk);

/* False after the last record, and on an error, which sets `failed`. */
bool cltape_walk_next(struct cltape_walk *walk, struct cltape_error *error);

/* As cltape_reader_skim. The state then lacks the objects of the blocks that were passed by. */
void cltape_walk_skim(struct cltape_walk *walk, uint64_t until_call);

/* Adds the kernel of the latest record's call to the state, if it was passed by. */
bool cltape_walk_recall_kernel(struct cltape_walk *walk, struct cltape_error *error);
