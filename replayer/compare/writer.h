/* Who wrote some bytes, and as which types. The engine keeps a writer for each byte of an object
 * (engine/memory/writers.h), and the comparison takes the types from it. */
#pragma once

#include "model/programs/elements.h"

/* Writers are interned and never freed, so they are compared by address. */
struct cltape_writer {
    const char *kernel;   /* interned; "" for none */
    const char *shape;    /* of what it wrote */
    uint64_t stride;      /* the shape's size */
    uint64_t phase;       /* where in the storage the shape first begins */
    unsigned other_types; /* a bit for each element that the bytes may hold in spite of the shape */
};

/* The writer of bytes that no device computed. */
extern const struct cltape_writer cltape_host_writer;
#define CLTAPE_HOST_WRITER (&cltape_host_writer)

/* `start` is any position in the storage at which the shape begins. */
const struct cltape_writer *cltape_writer_get(const char *kernel, const char *shape,
                                              uint64_t start);

/* Returns a writer like this one, whose bytes may also hold these types. */
const struct cltape_writer *cltape_writer_with_other_types(const struct cltape_writer *writer,
                                                           unsigned other_types);

/* Returns the writer that bytes have once they are copied from one position in a storage to
 * another. `writer` may be NULL. */
const struct cltape_writer *cltape_writer_moved(const struct cltape_writer *writer, uint64_t from,
                                                uint64_t to);
