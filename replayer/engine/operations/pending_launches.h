/* The launches that are not known to be complete: the suspects if the driver crashes or hangs. */
#pragma once

#include "replayer/engine/core/engine.h"

/* `kernel` is an interned name; `queue` may be NULL. */
void cltape_pending_launches_add(struct cltape_engine *engine, struct cltape_object *queue,
                                 uint64_t command, const char *kernel);

/* Ends those of a queue's commands `first` to `last`, inclusive. */
void cltape_pending_launches_complete(struct cltape_object *queue, uint64_t first, uint64_t last);
