/* Composes paths without asking the file system. */
#pragma once

#include "recorder/includes/workspace.h"

/* `name` if it is absolute, else `name` under `folder`; without "." and doubled slashes.
 * ".." stays, since it may follow a link. NULL if the workspace ran out. */
char *cltape_path_join(struct cltape_workspace *workspace, const char *folder, const char *name);

/* The same, under the folder that holds `file`. */
char *cltape_path_beside(struct cltape_workspace *workspace, const char *file, const char *name);

/* Cancels each ".." against the part before it, in a path made by the functions above. */
void cltape_path_collapse(char *path);
