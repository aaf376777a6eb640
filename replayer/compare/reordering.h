/* Results that hold the same items in another order, as a list behind an atomic counter does.
 *
 * Nothing says how large an item is, or where one list ends and the next begins. Runs in other
 * orders show it: an item is the most that always moves as a whole, and a list the least within
 * which items trade places. So neither a swap of members nor an item in the wrong list passes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* `marks` are the cltape_survey_marks of a result, and each version has as many bytes. */
struct cltape_versions {
    const uint8_t *marks;
    size_t size;
    const uint8_t *const *bytes;
    size_t count;
};

struct cltape_reordering {
    size_t begin, end; /* the bytes that items move in */
    size_t item_size;
    GArray *list_ends; /* offsets, as size_t; NULL if there is no reordering */
};

/* Finds how the versions are reorderings of each other, if they are, and are not all the same. */
struct cltape_reordering cltape_reordering_find(struct cltape_versions versions);

/* Returns a copy of a version with the items of each list sorted. Free it. */
uint8_t *cltape_reordering_sort(const struct cltape_reordering *reordering, const uint8_t *marks,
                                const uint8_t *bytes, size_t size);

/* Whether two versions have the same elements where items move, however those are arranged. */
bool cltape_reordering_has_same_elements(const struct cltape_reordering *reordering,
                                         const uint8_t *marks, const uint8_t *first,
                                         const uint8_t *second);
