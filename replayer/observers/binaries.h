/* The worker's half of --programs-from: hands over the binaries of the programs that it has built.
 */
#pragma once

#include "replayer/engine/core/engine.h"

struct cltape_lending {
    GHashTable *lenders; /* the programs whose binaries are wanted */
    FILE *binaries;      /* each after a cltape_lent */
};

struct cltape_lent {
    cltape_id program;
    uint64_t size;
};

void cltape_lending_finish(struct cltape_engine *engine);
