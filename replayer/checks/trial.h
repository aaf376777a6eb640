/* What each stage of evidence.h does with the pieces of an output. */
#pragma once

#include "replayer/checks/piece.h"
#include "replayer/engine/engine.h"

/* Counts a piece that is compared. True if it must be sifted even though it is as recorded. */
bool cltape_trial_next_piece(struct cltape_engine *engine);

/* Gives the bytes that this stage lets pass their recorded values. */
void cltape_trial_sift(struct cltape_engine *engine, struct cltape_piece *piece,
                       struct cltape_site site);

/* After the last piece of each output. A survey that has seen enough ends here. */
void cltape_trial_end_output(struct cltape_engine *engine);
