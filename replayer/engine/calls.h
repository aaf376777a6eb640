/* Makes each call, at the moment that model/calls/order.h sets. */
#pragma once

#include "replayer/engine/core/invocation.h"

void cltape_calls_init(struct cltape_engine *engine);
void cltape_calls_enter(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_calls_leave(struct cltape_engine *engine, const struct cltape_record *record);
void cltape_calls_callback(struct cltape_engine *engine, const struct cltape_record *record);

/* The invocation of an open call; NULL for NULL. */
struct cltape_invocation *cltape_calls_find(const struct cltape_engine *engine,
                                            const struct cltape_call *call);
