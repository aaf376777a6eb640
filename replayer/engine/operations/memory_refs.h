/* Reads and writes a whole mem object or allocation for the replayer's own ends, in a queue of its
 * own. Commands that use the object must be complete. */
#pragma once

#include "common/driver_memory.h"
#include "replayer/engine/core/engine.h"

/* Either a mem object or an allocation. The other member is NULL. */
struct cltape_memory_ref {
    const struct cltape_object *mem;
    struct cltape_allocation *allocation;
};

/* Both members are NULL unless the id is that of a live mem object or allocation. */
struct cltape_memory_ref cltape_memory_ref_find(const struct cltape_engine *engine, cltape_id id);

cltape_id cltape_memory_ref_id(struct cltape_memory_ref ref);

/* Gives all of its bytes; an image's are its packed pixels. */
struct cltape_place cltape_memory_ref_place(struct cltape_memory_ref ref);

/* Describes it for the driver. One that is gone has neither a handle nor an address. */
struct cltape_driver_memory cltape_memory_ref_describe(struct cltape_memory_ref ref);

/* Gives a zeroed block of its size, or NULL if memory is short. Free it with g_free. */
uint8_t *cltape_memory_ref_alloc(struct cltape_memory_ref ref);

/* These copy through a staging buffer. They give false if the object is gone or the driver refuses.
 */
bool cltape_memory_ref_read(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                            uint8_t *bytes);
bool cltape_memory_ref_write(const struct cltape_engine *engine, struct cltape_memory_ref ref,
                             uint8_t *bytes);

/* These do without the staging buffer where the object allows that. They use other functions of the
 * driver, so one pair can confirm the other. */
bool cltape_memory_ref_read_directly(const struct cltape_engine *engine,
                                     struct cltape_memory_ref ref, uint8_t *bytes);
bool cltape_memory_ref_write_directly(const struct cltape_engine *engine,
                                      struct cltape_memory_ref ref, uint8_t *bytes);
