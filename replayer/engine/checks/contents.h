/* The bytes in a trace: inputs are put in place, and outputs are compared. */
#pragma once

#include "replayer/engine/checks/spans.h"

void cltape_contents_store(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_contents_check(struct cltape_engine *engine, const struct cltape_record *record);

/* Either side may have written these, so they are neither stored nor compared. A change that the
 * kernels here do not make was the host's, which puts later differences in doubt. */
void cltape_contents_contest(struct cltape_engine *engine, const struct cltape_record *record);

/* Puts the expected bytes in the place of the actual ones. False ends the replay. */
bool cltape_contents_overwrite(struct cltape_spans walk);

/* The same for the bytes that nothing has written, which then count as the host's. */
void cltape_contents_fill_holes(struct cltape_spans walk);
