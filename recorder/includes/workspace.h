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

/* The functions below compose paths without asking the file system. */

/* Whether a path that starts with these two characters is absolute. */
bool cltape_path_is_absolute(const struct cltape_workspace *workspace, int first, int second);

/* Converts a path as written to the form that the functions below take: "C:\a" becomes "/C:/a". */
const char *cltape_path_read(struct cltape_workspace *workspace, const char *written);

/* Returns `name` if it is absolute, and otherwise `name` under `folder`, without "." and doubled
 * slashes. ".." stays, since it may follow a link. Returns NULL if the workspace ran out. */
char *cltape_path_join(struct cltape_workspace *workspace, const char *folder, const char *name);

/* Like cltape_path_join, under the folder that holds `file`. */
char *cltape_path_beside(struct cltape_workspace *workspace, const char *file, const char *name);

/* Cancels each ".." against the part before it, in a path made by the functions above. */
void cltape_path_collapse(char *path);
