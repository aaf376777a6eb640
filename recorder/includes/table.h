/* A map from runs of bytes to pointers, in a workspace. A zeroed table is empty. */
#pragma once

#include "recorder/includes/workspace.h"

struct cltape_table {
    struct cltape_table_entry *root;
};

/* Returns where the key's value is kept, which is NULL at first. Returns NULL if the workspace ran
 * out. */
void **cltape_table_slot(struct cltape_workspace *workspace, struct cltape_table *table,
                         const void *key, size_t size);
