/* The worker's half of --programs-from: plays only as much of that trace as builds some programs,
 * and hands over their binaries. In any other replay these change nothing. */
#pragma once

#include "replayer/engine/invocation.h"

struct cltape_lending {
    GHashTable *lenders; /* the programs whose binaries are wanted */
    GHashTable *needed;  /* those, and all that they are made of */
    FILE *binaries;      /* each after a cltape_lent */
};

struct cltape_lent {
    cltape_id program;
    uint64_t size;
};

bool cltape_lending_plays(const struct cltape_engine *engine, const struct cltape_record *record);
bool cltape_lending_makes(const struct cltape_engine *engine,
                          const struct cltape_invocation *invocation);
void cltape_lending_finish(struct cltape_engine *engine);
