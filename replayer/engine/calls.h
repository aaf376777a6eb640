/* Makes each call, at the moment that model/calls/order.h sets. */
#pragma once

#include "replayer/engine/core/invocation.h"

struct cltape_calls *cltape_calls_create(void);

/* From here on, skips every call but those that build a set of cltape_recorded_program, or the
 * programs that they are made of. */
void cltape_calls_only_build(struct cltape_calls *calls, GHashTable *programs);

void cltape_calls_enter(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_calls_leave(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_calls_callback(struct cltape_engine *engine, const struct cltape_record *record);

/* Gives the invocation of an open call, or NULL if `call` is NULL. */
struct cltape_invocation *cltape_calls_find(const struct cltape_calls *calls,
                                            const struct cltape_call *call);
