/* The records with the contents of host memory, where the recorder could not tell who wrote them or
 * whether the driver saw them. Plain inputs and outputs pass through to checks/contents.h. */
#pragma once

#include "replayer/engine/core/engine.h"

/* Plays an INPUT record. A driver need not see a write to CL_MEM_USE_HOST_PTR memory without a map,
 * so where this one may differ from the recorded one in that, the replay becomes inconclusive. */
void cltape_host_memory_input(struct cltape_engine *engine, const struct cltape_record *record);

/* Plays an OUTPUT record. A transfer has two if its bytes changed after the program had polled it,
 * and then only one of them is checked. */
void cltape_host_memory_output(struct cltape_engine *engine, const struct cltape_record *record);

/* Plays a CONTESTED record: bytes changed while both the host and a command could write them.
 * Unless the commands here make the change, it was the host's, and the replay is inconclusive. */
void cltape_host_memory_contested(struct cltape_engine *engine, const struct cltape_record *record);
