/* Reads and writes a whole mem object or allocation for the replayer's own ends, in a queue of its
 * own. Commands that use the object must be complete. */
#pragma once

#include "common/driver_memory.h"
#include "replayer/engine/core/engine.h"

/* One of the two. */
struct cltape_memory_ref {
    const struct cltape_object *mem;
    struct cltape_allocation *allocation;
};

/* Both members are NULL unless the id is that of a live mem object or allocation. */
struct cltape_memory_ref cltape_memory_ref_find(const struct cltape_engine *engine, cltape_id id);

cltape_id cltape_memory_ref_id(struct cltape_memory_ref ref);

/* All of its bytes; an image's are its packed pixels. */
struct cltape_place cltape_memory_ref_place(struct cltape_memory_ref ref);

/* Describes it for the driver. One that is gone has neither a handle nor an address. */
struct cltape_driver_memory cltape_memory_ref_describe(struct cltape_memory_ref ref);

/* Room for them, zeroed, to be freed with g_free. NULL if memory is short. */
uint8_t *cltape_memory_ref_alloc(struct cltape_memory_ref ref);

/* False if the object is gone or the driver refuses. */
bool cltape_memory_ref_read(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                            uint8_t *bytes);
bool cltape_memory_ref_write(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                             uint8_t *bytes);

/* The same without a copy in between, where the object allows that. These use other functions of
 * the driver, so one pair can bear out the other. */
bool cltape_memory_ref_read_directly(const struct cltape_engine *engine,
                                     struct cltape_memory_ref ref, uint8_t *bytes);
bool cltape_memory_ref_write_directly(const struct cltape_engine *engine,
                                      struct cltape_memory_ref ref, uint8_t *bytes);
