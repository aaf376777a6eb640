/* Finds chunks of data that were already stored, so that a trace holds each only once.
 *
 * The dictionary numbers chunks from 0 and remembers the hashes of the latest million, in at most
 * 20 MiB. A chunk that it has forgotten is simply stored again. */
#pragma once

#include "format/base/hash.h"

/* Creates a dictionary whose capacity is halved this many times, at most 16. Returns NULL if memory
 * ran out. Free it with free(). */
struct cltape_dictionary *cltape_dictionary_create(unsigned halvings);

bool cltape_dictionary_find(struct cltape_dictionary *dictionary, struct cltape_hash hash,
                            uint64_t *number);

/* Adds a chunk and returns its number. */
uint64_t cltape_dictionary_add(struct cltape_dictionary *dictionary, struct cltape_hash hash);

/* Forgets all chunks, so that the next gets the number 0. */
void cltape_dictionary_clear(struct cltape_dictionary *dictionary);
