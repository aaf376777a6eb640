/* Finds objects that the program used after its last release of them.
 *
 * That works while something else keeps the object alive, such as an unfinished command. Timing
 * differs at replay, so there the last release has to wait for the last use. */
#pragma once

#include "model/state/state.h"

struct cltape_late_use {
    uint64_t position; /* of the record, from 1 */
    cltape_id object;
};

struct cltape_lifetimes {
    GHashTable *last_uses;      /* an id to the position of its last late use */
    GArray *late_uses;          /* those as cltape_late_use, by position, once it is finished */
    GHashTable *second_outputs; /* ticket to flags, where a transfer lasts past its first OUTPUT */
};

void cltape_lifetimes_init(struct cltape_lifetimes *lifetimes);
void cltape_lifetimes_release(struct cltape_lifetimes *lifetimes);

/* Takes every record, after the state has. Call cltape_lifetimes_finish after the last. */
void cltape_lifetimes_follow(struct cltape_lifetimes *lifetimes, const struct cltape_state *state,
                             const struct cltape_record *record);
void cltape_lifetimes_finish(struct cltape_lifetimes *lifetimes);

/* Returns the position of an object's last use without a reference, or 0. */
uint64_t cltape_lifetimes_last_use(const struct cltape_lifetimes *lifetimes, cltape_id object);

/* Returns the flags of the OUTPUT that settles the same transfer as `output`, which may be that
 * record itself, or 0 if none does. */
uint64_t cltape_lifetimes_second_output(const struct cltape_lifetimes *lifetimes,
                                        const struct cltape_record *output);
