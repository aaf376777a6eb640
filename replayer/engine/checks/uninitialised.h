/* Does with each output what the task's fill stage asks. result/fills.h explains the stages. */
#pragma once

#include "replayer/compare/piece.h"
#include "replayer/engine/core/engine.h"

/* Whether an earlier run logged something about the piece, so that it must be filtered even if it
 * is as recorded. */
bool cltape_uninitialised_concerns(const struct cltape_engine *engine,
                                   const struct cltape_piece *piece);

/* `errors` are the piece's actual bytes, with recorded ones where the tolerance allows the
 * difference. This gives their recorded values also to those that the stage lets pass. Bytes that
 * it counts as uninitialised get them in the piece too. Returns true if any byte of the piece is
 * known to depend on the fill. */
bool cltape_uninitialised_filter(struct cltape_engine *engine, const struct cltape_piece *piece,
                                 uint8_t *errors, struct cltape_site site);

/* Call it after the last piece of each output, which has `size` bytes. It may end the run. */
void cltape_uninitialised_end_output(struct cltape_engine *engine, uint64_t size);

/* Some runs check a DEEP record and others do not, but all must number its bytes. So its check ends
 * with a size of 0, and every run then calls this. */
void cltape_uninitialised_skip(uint64_t size);
