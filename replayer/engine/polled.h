/* A transfer whose bytes changed in a wait after the program had polled it has two OUTPUTs. Only
 * one of them is checked. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Plays any OUTPUT record. */
void cltape_polled_check(struct cltape_engine *engine, const struct cltape_record *record);
