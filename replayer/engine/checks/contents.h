/* Plays the records that hold bytes: inputs are put in place, and outputs are checked. */
#pragma once

#include "replayer/engine/core/engine.h"

/* These play an INPUT and an OUTPUT record. */
void cltape_contents_store(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_contents_check(struct cltape_engine *engine, const struct cltape_record *record);

/* Plays a CONTESTED record of an allocation. Either the host or a kernel may have changed those
 * bytes, so they are neither stored nor compared. If the kernels here do not make the change, it
 * was the host's, and later differences prove nothing. */
void cltape_contents_contest(struct cltape_engine *engine, const struct cltape_record *record);
