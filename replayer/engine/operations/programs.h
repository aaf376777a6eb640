/* Making programs from sources and binaries. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Keeps a BINARY record, which names the program that a binary was fetched from. */
void cltape_programs_note_origin(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_programs_create(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_programs_created(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Asks for CL_PROGRAM_BINARIES, and keeps the answer. If the program later loads what it fetched,
 * these binaries can replace the recorded driver's. */
cl_int cltape_programs_fetch_binaries(const struct cltape_engine *engine,
                                      struct cltape_object *program);
