/* Finds objects that the program used after its last release of them.
 *
 * That works while something else keeps the object alive, such as an unfinished command. Timing
 * differs at replay, so there the last release has to wait for the last use. */
#pragma once

#include "format/call/record.h"

#include <glib.h>

/* A position counts records from 1. */
struct cltape_late_use {
    uint64_t position;
    cltape_id object;
};

struct cltape_lifetimes {
    GHashTable *references;     /* id to the program's count, for as long as that is not 0 */
    GHashTable *last_uses;      /* id to position */
    GHashTable *second_outputs; /* ticket to flags, where a transfer lasts past its first OUTPUT */
    GArray *late_uses;          /* the same in order, once it is finished */
};

void cltape_lifetimes_init(struct cltape_lifetimes *lifetimes);
void cltape_lifetimes_release(struct cltape_lifetimes *lifetimes);
void cltape_lifetimes_observe(struct cltape_lifetimes *lifetimes,
                              const struct cltape_record *record, uint64_t position);
void cltape_lifetimes_finish(struct cltape_lifetimes *lifetimes);

/* The position of an object's last use without a reference, or 0. */
uint64_t cltape_lifetimes_last_use(const struct cltape_lifetimes *lifetimes, cltape_id object);

/* The flags of the OUTPUT that settles the same transfer, which may be this one; 0 if none does. */
uint64_t cltape_lifetimes_second_output(const struct cltape_lifetimes *lifetimes,
                                        const struct cltape_record *output);
