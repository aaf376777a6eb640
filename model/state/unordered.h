/* Finds commands that race: two reach the same bytes, at least one writes them, and the program has
 * put no order between them.
 *
 * A race excuses a difference, so none is claimed without evidence. A kernel needs facts, which say
 * what it reads and writes. Which part of an argument it reaches is not known, so a race is likely
 * only with a transfer of all of it, or with a launch that shows no sign of working on another
 * part. */
#pragma once

#include "format/base/error.h"
#include "model/programs/program_table.h"
#include "model/state/memory_uses.h"

/* How well it is known that two commands reach the same bytes. */
enum cltape_overlap {
    CLTAPE_OVERLAP_NONE,
    CLTAPE_OVERLAP_POSSIBLE, /* a kernel is given those bytes, among others */
    CLTAPE_OVERLAP_LIKELY,   /* two launches show no sign of working on different parts */
    CLTAPE_OVERLAP_SURE,     /* transfers show it, or one launch repeats the other */
};

struct cltape_racer {
    uint64_t call;
    const char *function;
    const char *kernel; /* interned; NULL for a transfer */
    struct cltape_memory_use bytes;
};

/* The result of one command may depend on when its rival writes. */
struct cltape_race {
    struct cltape_racer own, rival;
    enum cltape_overlap overlap;
};

typedef void cltape_race_visitor(void *context, const struct cltape_race *race);

/* Visits every race that is possible. Of two writers, the later call is `own` first, and then the
 * earlier. Returns false if the trace cannot be read. */
bool cltape_unordered_visit(const char *trace, const struct cltape_program_table *program_table,
                            cltape_race_visitor *visitor, void *context,
                            struct cltape_error *error);

/* Returns a table from the number of each call whose command's result depends on a likely race, to
 * that of a call that it races with. Such a command reads what the other writes, or both write.
 * `program_table` has the facts. Returns NULL if the trace cannot be read. */
GHashTable *cltape_unordered_find(const char *trace,
                                  const struct cltape_program_table *program_table,
                                  struct cltape_error *error);
