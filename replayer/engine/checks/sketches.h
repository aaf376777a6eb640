/* Compares an object with its sketch (format/call/sketch.h).
 *
 * The object is sketched here too, and the two sketches are compared as if they were an output: its
 * samples have the writers of the bytes that they were taken from, and its sums and hashes have
 * those of their tiles. So facts and measurements apply to them as to any other result. */
#pragma once

#include "format/call/sketch.h"
#include "replayer/engine/checks/spans.h"

/* Sketches the bytes of a walk over a whole object, in which it gives pointers to allocations their
 * recorded values. `similar` is as for cltape_sketch_make. */
void cltape_sketch_take(struct cltape_spans object, const struct cltape_sketch *sketch,
                        const uint8_t *similar, uint8_t *bytes);

struct cltape_sketched {
    const struct cltape_sketch *sketch;
    const uint8_t *object;
    const uint8_t *actual, *recorded; /* its sketch here, and in the trace */
};

/* Returns a walk over an object's sketch, which still lacks its record. `storage` gets the writers,
 * which the caller must clear. A tile that must be exact has one only for its hash, any other
 * only for its sum, and what has none is not compared. */
struct cltape_spans cltape_sketch_walk(struct cltape_engine *engine, struct cltape_memory_ref ref,
                                       struct cltape_sketched sketched,
                                       struct cltape_storage *storage);

/* Gives `expected` the walk's actual sum wherever that is as close as the samples lead one to
 * expect. `object` has the object's bytes. */
void cltape_sketch_excuse(const struct cltape_spans *walk, const struct cltape_sketch *sketch,
                          const uint8_t *object, uint8_t *expected);

/* Turns a difference between two sketches into one between the objects. */
void cltape_sketch_locate(const struct cltape_sketch *sketch, struct cltape_difference *difference);
