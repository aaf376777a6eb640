/* Reads and writes a whole mem object or allocation for the replayer's own ends, in a queue of its
 * own. Commands that use the object must be complete. */
#pragma once

#include "replayer/engine/engine.h"

/* One of the two. */
struct cltape_holder {
    const struct cltape_object *mem;
    struct cltape_allocation *allocation;
};

/* Both members are NULL unless the id is that of a live mem object or allocation. */
struct cltape_holder cltape_holder_find(const struct cltape_engine *engine, cltape_id id);

cltape_id cltape_holder_id(struct cltape_holder holder);

/* All of its bytes; an image's are its packed pixels. */
struct cltape_place cltape_holder_place(struct cltape_holder holder);

/* Room for them, zeroed, to be freed with g_free. NULL if memory is short. */
uint8_t *cltape_holder_alloc(struct cltape_holder holder);

/* False if the object is gone or the driver refuses. */
bool cltape_holder_read(const struct cltape_engine *engine, struct cltape_holder holder,
                        uint8_t *bytes);
bool cltape_holder_write(const struct cltape_engine *engine, struct cltape_holder holder,
                         uint8_t *bytes);

/* The same without a copy in between, where the object allows that. These use other functions of
 * the driver, so one pair can bear out the other. */
bool cltape_holder_get(const struct cltape_engine *engine, struct cltape_holder holder,
                       uint8_t *bytes);
bool cltape_holder_put(const struct cltape_engine *engine, struct cltape_holder holder,
                       uint8_t *bytes);
