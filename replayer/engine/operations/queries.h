/* Queries are made again, but only what the specification determines is compared. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* Lists platforms or devices, or looks up a function. The answer may differ from machine to
 * machine. */
void cltape_queries_enumerate(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* Makes a query. If it showed the program an event's status, it first waits for that status. */
void cltape_queries_ask(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_queries_compare(struct cltape_engine *engine, struct cltape_invocation *invocation);
