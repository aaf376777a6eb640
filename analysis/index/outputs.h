/* The table `outputs`, which sums up the numbers in each recorded output.
 *
 * No compiler is asked. An image has the type of its channels, and a buffer the one that a kernel's
 * parameter declares for it. The type and the last kernel that may have written follow a copy. */
#pragma once

#include "analysis/index/inserter.h"
#include "model/state/state.h"

typedef struct cltape_output_indexer cltape_output_indexer;

/* The walk must track programs and arguments. */
struct cltape_output_indexer *cltape_output_indexer_create(struct cltape_walk *walk,
                                                           struct cltape_inserter *inserter);
void cltape_output_indexer_destroy(struct cltape_output_indexer *indexer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_output_indexer, cltape_output_indexer_destroy)

/* Call it for every record of the walk. If an output cannot be read, the walk fails. */
void cltape_output_indexer_follow(struct cltape_output_indexer *indexer,
                                  struct cltape_error *error);
