/* What each stage of evidence.h does with a piece of output. */
#pragma once

#include "replayer/checks/piece.h"
#include "replayer/engine/engine.h"

/* The index of a byte that ends this replay, or the piece's size. */
size_t cltape_trial_judge(struct cltape_engine *engine, const struct cltape_piece *piece,
                          bool is_same);
