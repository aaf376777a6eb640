/* A trie over the bits of the key's hash: it never has to grow, which suits an arena. */
#include "recorder/includes/table.h"

#include <string.h>

enum {
    BRANCH_BITS = 2,
    USUAL_DEPTH = 16
};

struct cltape_table_entry {
    struct cltape_table_entry *children[1 << BRANCH_BITS];
    void *value;
    size_t size;
    char key[];
};

static uint64_t hash_bytes(const uint8_t *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

void **cltape_table_slot(struct cltape_workspace *workspace, struct cltape_table *table,
                         const void *key, size_t size)
{
    struct cltape_table_entry **link = &table->root;
    size_t depth = 0;
    for (uint64_t hash = hash_bytes(key, size); *link; hash <<= BRANCH_BITS, depth++) {
        if ((*link)->size == size && memcmp((*link)->key, key, size) == 0)
            break;
        link = &(*link)->children[hash >> (64 - BRANCH_BITS)];
    }
    if (!cltape_workspace_spend(workspace, depth / USUAL_DEPTH + size / CLTAPE_BYTES_PER_STEP))
        return NULL;
    if (!*link) {
        *link = cltape_workspace_alloc(workspace, sizeof **link + size);
        if (!*link)
            return NULL;
        (*link)->size = size;
        memcpy((*link)->key, key, size);
    }
    return &(*link)->value;
}
