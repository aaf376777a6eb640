#include "replayer/result/deep.h"

#include <string.h>

enum {
    WORD = sizeof(uint32_t)
};

static void *word_at(const uint8_t *bytes, size_t at)
{
    return GUINT_TO_POINTER(cltape_load(bytes + at, WORD));
}

/* Returns the set of the words that `bytes` has where `other` differs. */
static GHashTable *list_differing(const uint8_t *bytes, const uint8_t *other, size_t size)
{
    GHashTable *words = g_hash_table_new(NULL, NULL);
    for (size_t at = 0; at + WORD <= size; at += WORD)
        if (word_at(bytes, at) != word_at(other, at))
            g_hash_table_add(words, word_at(bytes, at));
    return words;
}

/* A list behind an atomic counter has its items in another order in each run. Masking those would
 * spoil its comparison as a list. Returns the words that have only moved, or NULL. */
static GHashTable *find_moved(const uint8_t *zeroed, const uint8_t *other, size_t size)
{
    g_autoptr(GHashTable) others = list_differing(other, zeroed, size);
    for (size_t at = 0; at + WORD <= size; at += WORD)
        if (word_at(zeroed, at) && word_at(zeroed, at) != word_at(other, at) &&
            !g_hash_table_contains(others, word_at(zeroed, at)))
            return NULL;
    return list_differing(zeroed, other, size);
}

static void mark_differing(const uint8_t *zeroed, const uint8_t *other, size_t size, uint8_t *mask)
{
    g_autoptr(GHashTable) moved = find_moved(zeroed, other, size);
    for (size_t at = 0; at < size; at += WORD) {
        size_t width = MIN(WORD, size - at);
        if (memcmp(zeroed + at, other + at, width) != 0 &&
            !(moved && width == WORD && g_hash_table_contains(moved, word_at(other, at))))
            memset(mask + at, 1, width);
    }
}

GBytes *cltape_deep_mask(GBytes *const *versions, size_t count)
{
    size_t size;
    const uint8_t *zeroed = g_bytes_get_data(versions[0], &size);
    g_autofree uint8_t *mask = g_malloc0(size + 1);
    for (size_t i = 1; i < count; i++) {
        if (versions[i] && g_bytes_get_size(versions[i]) == size)
            mark_differing(zeroed, g_bytes_get_data(versions[i], NULL), size, mask);
        else
            memset(mask, 1, size);
    }
    return memchr(mask, 1, size) ? g_bytes_new_take(g_steal_pointer(&mask), size) : NULL;
}
