/* A copy of a buffer with guard bytes before it and after it. A kernel gets the copy as a
 * sub-buffer, so its code and its other arguments stay as they are. */
#pragma once

#include "replayer/engine/operations/memory_refs.h"
#include "replayer/observers/examination.h"

struct cltape_guarded_buffer {
    struct cltape_driver_memory whole;
    cl_mem inside; /* NULL unless it has been made */
    size_t guard_size;
    uint8_t guard_byte;
};

/* `bytes` are the buffer's. Each buffer of a launch needs its own `index`, or a copy from one guard
 * to another would change nothing. Returns false if the driver refuses. */
bool cltape_guarded_buffer_create(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                                  const uint8_t *bytes, size_t index, uint64_t work_items,
                                  struct cltape_guarded_buffer *guarded);

/* Copies the bytes between the guards to `bytes`, and releases the buffers. If a guard has changed,
 * it sets the last three members of `overrun`. Returns false if the driver refuses. */
bool cltape_guarded_buffer_finish(const struct cltape_engine *engine,
                                  struct cltape_guarded_buffer *guarded, uint8_t *bytes,
                                  struct cltape_overrun *overrun);
