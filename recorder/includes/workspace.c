#include "recorder/includes/workspace.h"

#include <string.h>

bool cltape_workspace_spend(struct cltape_workspace *workspace, size_t steps)
{
    if (steps >= workspace->steps_left) {
        workspace->steps_left = 0;
        workspace->incomplete = true;
        return false;
    }
    workspace->steps_left -= steps;
    return true;
}

void cltape_workspace_fail(struct cltape_workspace *workspace)
{
    workspace->steps_left = 0;
    workspace->out_of_memory = true;
}

void *cltape_workspace_alloc(struct cltape_workspace *workspace, size_t size)
{
    if (!cltape_workspace_spend(workspace, 1 + size / CLTAPE_BYTES_PER_STEP))
        return NULL;
    void *room = cltape_arena_alloc(&workspace->arena, size, 1);
    if (!room) {
        cltape_workspace_fail(workspace);
        return NULL;
    }
    return memset(room, 0, size);
}

bool cltape_workspace_append(struct cltape_workspace *workspace, struct cltape_buffer *buffer,
                             const void *bytes, size_t size)
{
    if (!cltape_workspace_spend(workspace, 1 + size / CLTAPE_BYTES_PER_STEP))
        return false;
    cltape_buffer_append(buffer, bytes, size);
    if (buffer->failed)
        cltape_workspace_fail(workspace);
    return !buffer->failed;
}

void *cltape_workspace_keep(struct cltape_workspace *workspace, struct cltape_buffer *buffer)
{
    void *copy = cltape_workspace_alloc(workspace, buffer->size + 1);
    if (copy && buffer->size)
        memcpy(copy, buffer->data, buffer->size);
    cltape_buffer_release(buffer);
    return copy;
}

const char *const *cltape_workspace_keep_list(struct cltape_workspace *workspace,
                                              struct cltape_buffer *buffer)
{
    if (buffer->size &&
        cltape_workspace_append(workspace, buffer, &(const char *){NULL}, sizeof(const char *)))
        return cltape_workspace_keep(workspace, buffer);
    cltape_buffer_release(buffer);
    return NULL;
}

/* A table is a trie over the bits of the key's hash. It never has to grow, which suits an arena. */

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
