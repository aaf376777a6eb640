/* Numbers chunks from 0, and remembers the latest million by their hashes, in at most 20 MiB. One
 * that is forgotten is merely stored again. */
#pragma once

#include "format/base/hash.h"

struct cltape_dictionary;

/* NULL if memory ran out. Free it with free. */
struct cltape_dictionary *cltape_dictionary_create(void);

/* The same, with its memory halved up to 16 times. */
struct cltape_dictionary *cltape_dictionary_create_smaller(unsigned halvings);

bool cltape_dictionary_find(struct cltape_dictionary *dictionary, struct cltape_hash hash,
                            uint64_t *number);

/* Gives the new chunk's number. */
uint64_t cltape_dictionary_add(struct cltape_dictionary *dictionary, struct cltape_hash hash);
