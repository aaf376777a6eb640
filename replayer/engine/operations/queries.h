/* Questions are asked again, but only what the specification determines is compared. */
#pragma once

#include "replayer/engine/core/invocation.h"

/* For platforms, devices and functions, which differ from machine to machine. */
void cltape_queries_enumerate(struct cltape_engine *engine, struct cltape_invocation *invocation);

/* A question that showed how far an event had come waits until it has come as far. */
void cltape_queries_ask(struct cltape_engine *engine, struct cltape_invocation *invocation);
void cltape_queries_compare(struct cltape_engine *engine, struct cltape_invocation *invocation);
