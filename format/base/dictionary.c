#include "format/base/dictionary.h"

#include <stdlib.h>

enum {
    FULL_CAPACITY = 1 << 20,
    WAYS = 4
};

/* A place is a chunk's number modulo the capacity, which is a power of two. */
struct cltape_dictionary {
    uint64_t count;
    uint32_t last_place;
    uint32_t expected;           /* the place after the one that was last found */
    uint32_t *places;            /* in groups of WAYS by hash, the newest first */
    struct cltape_hash hashes[]; /* by place */
};

struct cltape_dictionary *cltape_dictionary_create(unsigned halvings)
{
    uint32_t capacity = (uint32_t)FULL_CAPACITY >> halvings;
    struct cltape_dictionary *dictionary =
        calloc(1, sizeof *dictionary + capacity * (sizeof(struct cltape_hash) + sizeof(uint32_t)));
    if (dictionary) {
        dictionary->last_place = capacity - 1;
        dictionary->places = (uint32_t *)(dictionary->hashes + capacity);
    }
    return dictionary;
}

void cltape_dictionary_clear(struct cltape_dictionary *dictionary)
{
    dictionary->count = 0;
}

static uint32_t *places_for(struct cltape_dictionary *dictionary, struct cltape_hash hash)
{
    return &dictionary->places[hash.low * WAYS & dictionary->last_place];
}

static bool holds(const struct cltape_dictionary *dictionary, uint32_t place,
                  struct cltape_hash hash)
{
    return place < dictionary->count && cltape_hash_equals(dictionary->hashes[place], hash);
}

/* Repeated data usually comes in its earlier order, so trying the expected place first saves two
 * cache misses. */
bool cltape_dictionary_find(struct cltape_dictionary *dictionary, struct cltape_hash hash,
                            uint64_t *number)
{
    uint32_t place = dictionary->expected;
    for (size_t way = 0; !holds(dictionary, place, hash); way++) {
        if (way == WAYS)
            return false;
        place = places_for(dictionary, hash)[way];
    }
    dictionary->expected = (place + 1) & dictionary->last_place;
    uint64_t newest = dictionary->count - 1;
    *number = newest - ((newest - place) & dictionary->last_place);
    return true;
}

uint64_t cltape_dictionary_add(struct cltape_dictionary *dictionary, struct cltape_hash hash)
{
    uint32_t *places = places_for(dictionary, hash);
    for (size_t way = WAYS - 1; way > 0; way--)
        places[way] = places[way - 1];
    places[0] = (uint32_t)(dictionary->count & dictionary->last_place);
    dictionary->hashes[places[0]] = hash;
    return dictionary->count++;
}
