/* The memory and the time that one search for includes may use.
 *
 * Work and allocation are both paid for in steps. Once the steps or the memory run out, every
 * request here fails, so all loops wind down and no other error needs passing up. */
#pragma once

#include "format/base/arena.h"
#include "format/base/buffer.h"

enum {
    CLTAPE_BYTES_PER_STEP = 32
};

struct cltape_workspace {
    struct cltape_arena arena;
    size_t steps_left;
    bool has_windows_paths;
    bool incomplete; /* a file may have been missed */
    bool out_of_memory;
};

bool cltape_workspace_spend(struct cltape_workspace *workspace, size_t steps);
void cltape_workspace_fail(struct cltape_workspace *workspace);

/* Returns zeroed room that lives as long as the workspace, or NULL. */
void *cltape_workspace_alloc(struct cltape_workspace *workspace, size_t size);

bool cltape_workspace_append(struct cltape_workspace *workspace, struct cltape_buffer *buffer,
                             const void *bytes, size_t size);

/* Releases the buffer and returns a copy of its bytes with a NUL after them, or NULL. */
void *cltape_workspace_keep(struct cltape_workspace *workspace, struct cltape_buffer *buffer);

/* Like cltape_workspace_keep for a buffer of pointers, with a NULL after them. An empty buffer
 * gives NULL. */
const char *const *cltape_workspace_keep_list(struct cltape_workspace *workspace,
                                              struct cltape_buffer *buffer);

/* A map from runs of bytes to pointers. A zeroed table is empty. */
struct cltape_table {
    struct cltape_table_entry *root;
};

/* Returns where the key's value is kept, which is NULL at first. Returns NULL if the workspace ran
 * out. */
void **cltape_table_slot(struct cltape_workspace *workspace, struct cltape_table *table,
                         const void *key, size_t size);
